package simulation

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// request is one of the operator's.
type request struct {
	method string
	id     object.ID
	// apply is set for a server-side apply.
	apply, dryRun bool
	body          []byte
	// labels select the items of a list.
	labels labels.Selector
}

func (r request) writes() bool { return r.method != http.MethodGet && !r.dryRun }

// parse returns false for a request for discovery.
func parse(r *http.Request) (request, bool) {
	parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(strings.Trim(r.URL.Path, "/"), "/status"), "/log"), "/")
	if parts = parts[min(len(parts), map[string]int{"api": 2, "apis": 3, "version": 1}[parts[0]]):]; len(parts) == 0 {
		return request{}, false
	}
	namespace := ""
	if len(parts) > 2 {
		namespace, parts = parts[1], parts[2:]
	}
	parsed := request{method: r.Method, id: resources[parts[0]], dryRun: r.URL.Query().Has("dryRun")}
	parsed.labels = must(labels.Parse(r.URL.Query().Get("labelSelector")))
	if r.Body != nil {
		parsed.body, parsed.apply = must(io.ReadAll(r.Body)), strings.Contains(r.Header.Get("Content-Type"), "apply")
	}
	if parsed.id.Namespace = namespace; r.Method == http.MethodPost {
		parsed.id.Name = field.At[string](decode(parsed.body), "metadata", "name")
	} else if len(parts) > 1 {
		parsed.id.Name = parts[1]
	}
	return parsed, true
}

func (s *server) serve(r request) ([]byte, error) {
	old, resource := s.get(r.id), schema.GroupResource{Resource: r.id.Kind}
	conflict := apierrors.NewConflict(resource, r.id.Name, fmt.Errorf("the object has changed"))
	stale := func(next any, names ...string) bool {
		value := field.At[string](next, names...)
		return value != "" && value != field.At[string](old, "metadata", names[1])
	}
	var next field.Tree
	switch {
	case r.id.Name == "":
		var items []field.Tree
		for _, id := range s.list(r.id.Kind) {
			if r.labels.Matches(field.Labels(s.get(id), "metadata", "labels")) {
				items = append(items, s.get(id))
			}
		}
		return field.JSON(field.Tree{"items": items}), nil
	case r.method == http.MethodPost && old != nil:
		return nil, apierrors.NewAlreadyExists(resource, r.id.Name)
	case r.method == http.MethodPost:
		next = decode(r.body)
	case r.apply:
		body := decode(r.body)
		if stale(body, "metadata", "uid") || old != nil && stale(body, "metadata", "resourceVersion") {
			return nil, conflict
		}
		next = must(fieldManager(r.id, "").Apply(wrap(r.id, s.copyOf(r.id)), wrap(r.id, body), field.Manager, true)).(*unstructured.Unstructured).Object
	case old == nil:
		return nil, apierrors.NewNotFound(resource, r.id.Name)
	case r.method == http.MethodGet:
		return s.objects[r.id].json, nil
	case r.method == http.MethodDelete && stale(decode(r.body), "preconditions", "uid"):
		return nil, conflict
	case r.method == http.MethodDelete:
		s.delete(r.id)
		return []byte("{}"), nil
	case r.method == http.MethodPut:
		next = decode(r.body)
	default:
		patched, err := must(jsonpatch.DecodePatch(r.body)).Apply(s.objects[r.id].json)
		if err != nil {
			return nil, apierrors.NewInvalid(schema.GroupKind{Kind: r.id.Kind}, r.id.Name, nil)
		}
		if next = decode(patched); stale(next, "metadata", "resourceVersion") {
			return nil, conflict
		}
	}
	if r.id.IsJob() && old != nil && !reflect.DeepEqual(field.At[any](old, "spec", "template"), field.At[any](next, "spec", "template")) {
		return nil, apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, r.id.Name,
			validation.ErrorList{validation.Invalid(validation.NewPath("spec", "template"), "", "field is immutable")})
	}
	if err := s.admit(r.id, next); err != nil {
		return nil, err
	}
	if r.dryRun {
		return field.JSON(s.stamp(r.id, next)), nil
	}
	return s.put(r.id, next), nil
}

func respond(data []byte, err error) *http.Response {
	code := http.StatusOK
	if err != nil {
		status := err.(apierrors.APIStatus).Status()
		status.APIVersion, status.Kind = "v1", "Status"
		data, code = field.JSON(status), int(status.Code)
	}
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(data))}
}
