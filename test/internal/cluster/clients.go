package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/controlplane"
)

// Clients are one user's clients. None of them caches objects or limits its rate.
type Clients struct {
	Config     *rest.Config
	Kubeconfig string
	// Client knows the built-in types and Addons.
	Client    client.WithWatch
	Clientset kubernetes.Interface
	Dynamic   dynamic.Interface

	mapper meta.ResettableRESTMapper
}

func newClients(user controlplane.User) (c *Clients, err error) {
	c = &Clients{Config: user.Config, Kubeconfig: user.Kubeconfig}
	types := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(types), v1.AddToScheme(types)); err != nil {
		return nil, err
	}
	if c.Client, err = client.NewWithWatch(user.Config, client.Options{Scheme: types}); err != nil {
		return nil, err
	}
	if c.Clientset, err = kubernetes.NewForConfig(user.Config); err != nil {
		return nil, err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Clientset.Discovery()))
	c.Dynamic, err = dynamic.NewForConfig(user.Config)
	return c, err
}

// Resource returns a client for a kind, such as Deployment or Widget.example.com, in its preferred version.
// A cluster-scoped kind ignores the namespace.
func (c *Clients) Resource(kind, namespace string) (dynamic.ResourceInterface, error) {
	return c.resource(namespace, func() (schema.GroupVersionKind, error) {
		return c.mapper.KindFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	})
}

// ResourceOf returns a client for the object's kind, in its namespace or else in the given one.
func (c *Clients) ResourceOf(object *unstructured.Unstructured, namespace string) (dynamic.ResourceInterface, error) {
	if object.GetNamespace() != "" {
		namespace = object.GetNamespace()
	}
	return c.resource(namespace, func() (schema.GroupVersionKind, error) { return object.GroupVersionKind(), nil })
}

func (c *Clients) resource(namespace string, kind func() (schema.GroupVersionKind, error)) (dynamic.ResourceInterface, error) {
	find := func() (*meta.RESTMapping, error) {
		gvk, err := kind()
		if err != nil {
			return nil, err
		}
		return c.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	}
	mapping, err := find()
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		mapping, err = find()
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.Dynamic.Resource(mapping.Resource), nil
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}

// Apply sends each object of a YAML manifest by server-side apply, with force.
func (c *Clients) Apply(ctx context.Context, manager, namespace, manifest string) error {
	objects, err := Parse(manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		resource, err := c.ResourceOf(object, namespace)
		if err == nil {
			_, err = resource.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: manager, Force: true})
		}
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// Parse returns the objects of a YAML manifest, and skips its empty documents.
func Parse(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("parse a manifest: %w", err)
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
}
