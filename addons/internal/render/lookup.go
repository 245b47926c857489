package render

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/addons/internal/limit"
)

// Query is the arguments of a template's lookup.
type Query struct{ APIVersion, Kind, Namespace, Name string }

// Answer is what the cluster said to a Query.
type Answer struct {
	// JSON is the object or the list, and empty if there is none.
	JSON []byte
	// Error is set when the cluster could not say.
	Error string
	// Reason is a short form of Error that does not quote the Query, which may hold a secret.
	Reason string
}

// Lookup asks the cluster.
type Lookup func(Query) Answer

// lookups caches the lookups of one render, so that the render sees one version of each object.
type lookups struct {
	ask       Lookup
	answers   map[Query]Answer
	sawSecret bool
	// failure is why the last lookup failed, in words that hold no secret.
	failure error
}

// GetClientFor reports every kind as namespaced, so that Helm passes the namespace on. The Lookup ignores it for a cluster-scoped
// kind.
func (l *lookups) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return resource{lookups: l, query: Query{APIVersion: apiVersion, Kind: kind}}, true, nil
}

func (l *lookups) find(query Query) (map[string]any, error) {
	answer, asked := l.answers[query]
	if !asked {
		if len(l.answers) >= limit.Lookups {
			l.failure = limit.Exceeded("the number of lookups", limit.Lookups)
			return nil, l.failure
		}
		answer = l.ask(query)
		l.answers[query] = answer
	}
	switch {
	case answer.Error != "":
		l.failure = fmt.Errorf("the lookup of a %s failed: %s", query.Kind, answer.Reason)
		return nil, errors.New(answer.Error)
	case len(answer.JSON) == 0:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: query.Kind}, query.Name)
	}
	l.sawSecret = l.sawSecret || query.Kind == "Secret"
	var object map[string]any
	err := json.Unmarshal(answer.JSON, &object)
	return object, err
}

// resource has the three methods that the engine calls.
type resource struct {
	dynamic.ResourceInterface
	lookups *lookups
	query   Query
}

func (r resource) Namespace(namespace string) dynamic.ResourceInterface {
	r.query.Namespace = namespace
	return r
}

func (r resource) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	r.query.Name = name
	object, err := r.lookups.find(r.query)
	return &unstructured.Unstructured{Object: object}, err
}

func (r resource) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	object, err := r.lookups.find(r.query)
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetUnstructuredContent(object)
	return list, nil
}
