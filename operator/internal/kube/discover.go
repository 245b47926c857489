package kube

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Version asks the server for its version.
func (c *Client) Version(ctx context.Context) (string, error) {
	info, err := c.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return "", err
	}
	return info.GitVersion, nil
}

// Discover reads the APIs again. The group of a CRD that discovery lacks counts as failing:
// a server that has just started has its CRDs before it lists them.
func (c *Client) Discover(ctx context.Context, version string, crds []string) error {
	_, lists, err := c.discovery.ServerGroupsAndResourcesWithContext(ctx)
	next := &APIs{Cluster: addons.Cluster{Version: version}, resources: map[kind]resource{}}
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		next.Failing = slices.Collect(maps.Keys(partial.Groups))
	} else if err != nil {
		return err
	}
	listed := next.add(lists, crds)
	if !listed["namespaces."] || !listed["customresourcedefinitions.apiextensions.k8s.io"] || !listed["deployments.apps"] {
		return errors.New("the server's discovery lacks its own APIs")
	}
	for _, crd := range crds {
		_, group, _ := strings.Cut(crd, ".")
		whole := schema.GroupVersion{Group: group}
		// A CRD can be large, so no more of a group's are read once one is known to be missing.
		if !listed[crd] && !slices.Contains(next.Failing, whole) && c.shouldBeListed(ctx, crd) {
			next.Failing = append(next.Failing, whole)
		}
	}
	next.inherit(c.APIs())
	c.apis.Store(next)
	return nil
}

// shouldBeListed is false only for a CRD that is known to serve nothing.
func (c *Client) shouldBeListed(ctx context.Context, name string) bool {
	crd, err := c.Get(ctx, CRD(name))
	if crd == nil {
		return err != nil
	}
	served := func(version any) bool { return field.At[bool](version, "served") }
	return crd.Health.Healthy() && slices.ContainsFunc(field.At[[]any](crd.Tree(), "spec", "versions"), served)
}

// add takes in discovery's lists, and returns the resources in them as "plural.group".
func (a *APIs) add(lists []*metav1.APIResourceList, crds []string) map[string]bool {
	listed := map[string]bool{}
	for _, list := range lists {
		for _, r := range list.APIResources {
			a.Cluster.APIs = append(a.Cluster.APIs, addons.API{GroupVersion: list.GroupVersion, Kind: r.Kind, Namespaced: r.Namespaced})
			if name := r.Name + "." + groupOf(list.GroupVersion); !strings.Contains(r.Name, "/") {
				a.resources[kind{list.GroupVersion, r.Kind}] = resource{r.Name, r.Namespaced, slices.Contains(crds, name)}
				listed[name] = true
			}
		}
	}
	return listed
}

func (a *APIs) inherit(earlier *APIs) {
	for kind, resource := range earlier.resources {
		if _, known := a.resources[kind]; !known && a.fails(groupOf(kind.apiVersion)) {
			a.resources[kind] = resource
		}
	}
	a.Cluster = a.Since(earlier.Cluster)
	sum := sha256.Sum256(fmt.Append(nil, a.Cluster))
	a.Digest = hex.EncodeToString(sum[:8])
}

// CRD returns the ID of a CustomResourceDefinition.
func CRD(name string) object.ID {
	return object.Named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
}

// Definition reads the CRD of an object's kind. It is nil if there is none.
func (c *Client) Definition(ctx context.Context, id object.ID) (field.Tree, error) {
	apis := c.APIs()
	if !apis.Custom(id) {
		return nil, nil
	}
	crd, err := c.Get(ctx, CRD(apis.CRDName(id)))
	if crd == nil {
		return nil, err
	}
	return crd.Tree(), nil
}

// ScalePath returns where a custom kind keeps its count, or nil if that is the usual place.
func (c *Client) ScalePath(ctx context.Context, id object.ID) (field.Path, error) {
	apis := c.APIs()
	if known, ok := apis.scalePaths.Load(kindOf(id)); ok || !apis.Custom(id) {
		path, _ := known.(field.Path)
		return path, nil
	}
	crd, err := c.Definition(ctx, id)
	if err != nil {
		return nil, err
	}
	var path field.Path
	if text := field.At[string](object.CRDVersion(crd, id.APIVersion), "subresources", "scale", "specReplicasPath"); text != "" {
		path = field.Named(strings.Split(text, ".")[1:]...)
	}
	apis.scalePaths.Store(kindOf(id), path)
	return path, nil
}
