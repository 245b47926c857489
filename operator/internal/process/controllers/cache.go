package controllers

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Scheme returns the types that the controllers use. It is made on first use, because each child that renders is this program too.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, apiextensionsv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

// NewClient returns a client for Secrets, Services and Namespaces. It reads from the API server, and makes no discovery requests.
func NewClient(config *rest.Config) (client.Client, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Service"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	c, err := client.New(config, client.Options{Scheme: Scheme(), Mapper: mapper})
	if err != nil {
		return nil, fmt.Errorf("making a client for the API server: %w", err)
	}
	return c, nil
}

// Selection picks objects of one kind.
type Selection struct {
	// Object is an empty one of the kind. Metadata returns one for a cache that needs no more than that.
	Object client.Object
	// Namespace is empty for a kind that has none.
	Namespace string
	// Name and Labels, a selector, narrow the selection if they are set.
	Name, Labels string
}

// Watch is a running cache of a Selection.
type Watch struct {
	// Reader waits for the first list, and then answers from memory.
	client.Reader
	// Informer is for a source.Informer. Unlike a source.Kind, that does not fail when the API server is away for two minutes.
	Informer cache.Informer
}

// StartWatch starts a cache that runs until ctx ends. It does not wait for the API server. Each selection has a cache of its own,
// because one cache can select a kind in a namespace in only one way.
func StartWatch(ctx context.Context, config *rest.Config, s Selection) (Watch, error) {
	options, err := s.cacheOptions()
	if err != nil {
		return Watch{}, fmt.Errorf("selecting %T: %w", s.Object, err)
	}
	c, err := cache.New(config, options)
	if err != nil {
		return Watch{}, fmt.Errorf("making a cache for %T: %w", s.Object, err)
	}
	go func() { _ = c.Start(ctx) }() // It fails only if it is started twice.
	c.WaitForCacheSync(ctx)          // With no informer yet, this waits only for Start.
	informer, err := c.GetInformer(ctx, s.Object, cache.BlockUntilSynced(false))
	if err != nil {
		return Watch{}, fmt.Errorf("watching %T: %w", s.Object, err)
	}
	return Watch{Reader: c, Informer: informer}, nil
}

func (s Selection) cacheOptions() (cache.Options, error) {
	kind, err := apiutil.GVKForObject(s.Object, Scheme())
	if err != nil {
		return cache.Options{}, err
	}
	selector, err := labels.Parse(s.Labels)
	if err != nil {
		return cache.Options{}, err
	}
	options := cache.Options{
		Scheme: Scheme(), Mapper: mapperFor(kind, s.Namespace != ""), DefaultLabelSelector: selector,
		DefaultTransform: cache.TransformStripManagedFields(),
		// A resync would cost requests while nothing has changed.
		SyncPeriod: new(time.Duration(0)),
	}
	if s.Namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{s.Namespace: {}}
	}
	if s.Name != "" {
		options.DefaultFieldSelector = fields.OneTermEqualSelector("metadata.name", s.Name)
	}
	return options, nil
}

// mapperFor stands in for discovery, which would need the API server before a cache could be made.
func mapperFor(kind schema.GroupVersionKind, namespaced bool) meta.RESTMapper {
	scope := meta.RESTScopeRoot
	if namespaced {
		scope = meta.RESTScopeNamespace
	}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{kind.GroupVersion()})
	mapper.Add(kind, scope)
	mapper.Add(kind.GroupVersion().WithKind(kind.Kind+"List"), scope) // A cache asks for the scope of a list that it is to fill.
	return mapper
}

// Metadata returns an object that selects only the metadata of a kind.
func Metadata(kind schema.GroupVersionKind) client.Object {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}
