package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/object"
)

// derived are the resources that programs make or rewrite all day. A fight shows in what they are made from, so they are followed only by name.
var derived = []string{
	"events.", "events.events.k8s.io", "leases.coordination.k8s.io", "pods.", "replicasets.apps", "controllerrevisions.apps",
	"endpoints.", "endpointslices.discovery.k8s.io", "addonhistories.ballast.sh",
}

// resource is a kind that can be watched, at its preferred version.
type resource struct {
	metav1.APIResource

	kind object.ID
}

// resolve returns what to follow. An ID has a namespace if there is one to keep to, and a name if only that object is wanted.
func resolve(ctx context.Context, conn *cluster.Conn, options Options) (kinds []object.ID, err error) {
	resources, err := watchable(ctx, conn)
	if err != nil {
		return nil, err
	}
	add := func(r resource, name string) {
		r.kind.Name = name
		if r.Namespaced {
			r.kind.Namespace = options.Namespace
		}
		kinds = append(kinds, r.kind)
	}
	if len(options.Targets) == 0 {
		for _, r := range resources {
			inScope := r.Namespaced || options.Namespace == ""
			if inScope && !slices.Contains(derived, r.Name+"."+r.kind.Group) {
				add(r, "")
			}
		}
		return kinds, nil
	}
	for target := range strings.SplitSeq(strings.Join(options.Targets, ","), ",") {
		kind, name, _ := strings.Cut(target, "/")
		i := slices.IndexFunc(resources, func(r resource) bool { return r.isCalled(kind) })
		if i < 0 || strings.Contains(name, "/") {
			return nil, exit.Usage.Errorf("%q is no KIND or KIND/NAME that the server can watch; an example is deploy/coredns -n kube-system", target)
		}
		add(resources[i], name)
	}
	return withoutOverlaps(kinds), nil
}

// withoutOverlaps keeps an object from being followed twice.
func withoutOverlaps(kinds []object.ID) (kept []object.ID) {
	for _, id := range kinds {
		whole := id
		whole.Name = ""
		if slices.Contains(kinds, whole) {
			id = whole
		}
		if !slices.Contains(kept, id) {
			kept = append(kept, id)
		}
	}
	return kept
}

// watchable lists the resources with Kubernetes's own groups first, so that those win a name that two have.
func watchable(ctx context.Context, conn *cluster.Conn) (resources []resource, err error) {
	lists, err := conn.Kube.Discovery().ServerPreferredResourcesWithContext(ctx)
	// A group that fails is an aggregated API whose server is down, and those rarely have anything to watch.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("reading the server's APIs: %w", err)
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, lists) {
		slices.SortFunc(list.APIResources, func(a, b metav1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
		for _, r := range list.APIResources {
			resources = append(resources, resource{APIResource: r, kind: object.Named(list.GroupVersion, r.Kind, "", "")})
		}
	}
	return resources, nil
}

// isCalled takes the names that kubectl does, with or without the group.
func (r resource) isCalled(text string) bool {
	name, group, qualified := strings.Cut(strings.ToLower(text), ".")
	if qualified && group != r.kind.Group {
		return false
	}
	return name == r.Name || name == strings.ToLower(r.Kind) || slices.Contains(r.ShortNames, name)
}
