package cache

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

// server answers discovery, reads, lists and watches from memory, and can do each of those badly.
// It stands in for a real one because no real one can be made to delay one event, or to break off one list.
type server struct {
	mu sync.Mutex
	// changed wakes the watches.
	changed *sync.Cond

	kubeVersion string
	// kinds are those that are served, by plural.
	kinds   map[string]object.ID
	objects map[object.ID]field.Tree
	// history has every write. A write's resourceVersion is its index plus one.
	history []write
	// faults are by kind.
	faults map[string]fault
	// failingGroup is one whose discovery fails.
	failingGroup string
	streams      []*stream
	// requests counts all, and lists those that asked for a whole kind, by kind.
	requests int
	lists    map[string]int
}

type write struct {
	id        object.ID
	old, next field.Tree
}

// fault is what goes wrong with the lists and watches of a kind.
type fault struct {
	// late holds back the events of a watch.
	late bool
	// refusal answers every list and watch.
	refusal *apierrors.StatusError
	// silent answers none.
	silent bool
	// brokenLists start as a success, and end halfway.
	brokenLists bool
	// noStreaming refuses to stream a list, as an old server does. noBookmarks drops the end of a streamed list, as some proxies do.
	noStreaming, noBookmarks bool
}

func newServer() *server {
	s := &server{
		kubeVersion: "v1.34.0", objects: map[object.ID]field.Tree{}, faults: map[string]fault{}, lists: map[string]int{},
		kinds: map[string]object.ID{
			"apiservices":               object.Named("apiregistration.k8s.io/v1", "APIService", "", ""),
			"configmaps":                object.Core("ConfigMap", "", ""),
			"customresourcedefinitions": kube.CRD(""),
			"deployments":               object.Named("apps/v1", "Deployment", "", ""),
			"horizontalpodautoscalers":  object.Named("autoscaling/v1", "HorizontalPodAutoscaler", "", ""),
			"namespaces":                object.Core("Namespace", "", ""),
			"pods":                      object.Core("Pod", "", ""),
		},
	}
	s.changed = sync.NewCond(&s.mu)
	return s
}

// locked reads or changes the server, and lets the watches see the result.
func (s *server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	s.changed.Broadcast()
}

// store writes an object, or with nil deletes it. It returns the server's response.
func (s *server) store(id object.ID, tree field.Tree) (response []byte) {
	s.locked(func() {
		s.history = append(s.history, write{id: id, old: s.objects[id], next: tree})
		if tree == nil {
			delete(s.objects, id)
			return
		}
		field.Set(tree, field.Named("metadata", "name"), id.Name)
		field.Set(tree, field.Named("metadata", "namespace"), id.Namespace)
		field.Set(tree, object.ResourceVersion, strconv.Itoa(len(s.history)))
		s.objects[id] = tree
		response = field.JSON(tree)
	})
	return response
}

// endWatches ends those of a kind, or with "" all. An error, if given, is their last event.
func (s *server) endWatches(kind string, last *apierrors.StatusError) {
	s.locked(func() {
		for _, w := range s.streams {
			if kind == "" || w.kind == kind {
				w.end(last)
			}
		}
	})
}

// watching counts the open watches of a kind.
func (s *server) watching(kind string) (count int) {
	s.locked(func() {
		for _, w := range s.streams {
			if w.kind == kind && !w.ended {
				count++
			}
		}
	})
	return count
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	prefix := map[string]int{"version": 1, "api": 2, "apis": 3}[parts[0]]
	if len(parts) <= prefix {
		return s.discover(r.URL.Path), nil
	}
	parts = parts[prefix:]
	namespace := ""
	if len(parts) > 2 {
		namespace = parts[1]
		parts = parts[2:]
	}
	id, served := s.kinds[parts[0]]
	id.Namespace = namespace
	if !served {
		return refuse(apierrors.NewNotFound(schema.GroupResource{}, "")), nil
	}
	if len(parts) == 1 {
		return s.listOrWatch(r, id)
	}
	id.Name = parts[1]
	if s.objects[id] == nil {
		return refuse(apierrors.NewNotFound(schema.GroupResource{Resource: parts[0]}, id.Name)), nil
	}
	return answer(field.JSON(s.objects[id])), nil
}

func (s *server) discover(path string) *http.Response {
	var groups metav1.APIGroupList
	list := metav1.APIResourceList{GroupVersion: strings.TrimPrefix(strings.TrimPrefix(path, "/apis/"), "/api/")}
	for plural, id := range s.kinds {
		if id.APIVersion == list.GroupVersion {
			namespaced := !slices.Contains([]string{"APIService", "CustomResourceDefinition", "Namespace"}, id.Kind)
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: plural, Kind: id.Kind, Namespaced: namespaced})
		}
		if _, version, named := strings.Cut(id.APIVersion, "/"); named {
			versions := []metav1.GroupVersionForDiscovery{{GroupVersion: id.APIVersion, Version: version}}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: id.Group, Versions: versions})
		}
	}
	switch {
	case path == "/version":
		return answer(fmt.Appendf(nil, `{"gitVersion": %q}`, s.kubeVersion))
	case path == "/api":
		return answer([]byte(`{"versions": ["v1"]}`))
	case path == "/apis":
		return answer(field.JSON(groups))
	case strings.HasPrefix(list.GroupVersion, s.failingGroup+"/"):
		return refuse(apierrors.NewServiceUnavailable("its backend is down"))
	}
	return answer(field.JSON(list))
}

func (s *server) listOrWatch(r *http.Request, kind object.ID) (*http.Response, error) {
	query := r.URL.Query()
	isWatch, streamsList := query.Has("watch"), query.Has("sendInitialEvents")
	if streamsList || !isWatch {
		s.lists[kind.Kind]++
	}
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	w := &stream{
		server: s, kind: kind.Kind, namespace: kind.Namespace, labels: selector,
		name: strings.TrimPrefix(query.Get("fieldSelector"), "metadata.name="),
	}
	context.AfterFunc(r.Context(), func() { _ = w.Close() })
	for s.faults[kind.Kind].silent && !w.ended {
		s.changed.Wait()
	}
	switch fault := s.faults[kind.Kind]; {
	case fault.refusal != nil:
		return refuse(fault.refusal), nil
	case fault.noStreaming && streamsList:
		return refuse(apierrors.NewInvalid(schema.GroupKind{Kind: "ListOptions"}, "", nil)), nil
	case !isWatch:
		return answer(w.plainList(fault)), nil
	case streamsList:
		w.streamList(fault)
	default:
		if w.sent, err = strconv.Atoi(query.Get("resourceVersion")); err != nil {
			return nil, err
		}
	}
	s.streams = append(s.streams, w)
	response := answer(nil)
	response.Body = w
	return response, nil
}

func answer(body []byte) *http.Response {
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(body))}
}

func refuse(err *apierrors.StatusError) *http.Response {
	response := answer(field.JSON(statusOf(err)))
	response.StatusCode = int(err.Status().Code)
	return response
}

func statusOf(err *apierrors.StatusError) metav1.Status {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return status
}

// stream is the body of one watch. The server's lock guards it.
type stream struct {
	server                *server
	kind, namespace, name string
	labels                labels.Selector
	// sent is how much of the server's history has been turned into events.
	sent   int
	unread bytes.Buffer
	ended  bool
}

func (w *stream) selects(id object.ID, tree field.Tree) bool {
	inNamespace := w.namespace == "" || w.namespace == id.Namespace
	named := w.name == "" || w.name == id.Name
	return tree != nil && id.Kind == w.kind && inNamespace && named && w.labels.Matches(field.Labels(tree, "metadata", "labels"))
}

func (w *stream) items() (items []field.Tree) {
	for id, tree := range w.server.objects {
		if w.selects(id, tree) {
			items = append(items, tree)
		}
	}
	return items
}

func (w *stream) plainList(fault fault) []byte {
	list := field.JSON(field.Tree{"metadata": field.Tree{"resourceVersion": strconv.Itoa(len(w.server.history))}, "items": w.items()})
	if fault.brokenLists {
		return list[:len(list)/2]
	}
	return list
}

func (w *stream) streamList(fault fault) {
	w.sent = len(w.server.history)
	if fault.brokenLists {
		w.end(apierrors.NewInternalError(io.ErrUnexpectedEOF))
		return
	}
	for _, item := range w.items() {
		w.send(watch.Added, item)
	}
	if !fault.noBookmarks {
		last := metav1.ObjectMeta{ResourceVersion: strconv.Itoa(w.sent), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}
		w.send(watch.Bookmark, metav1.PartialObjectMetadata{ObjectMeta: last})
	}
}

func (w *stream) send(change watch.EventType, body any) {
	w.unread.Write(field.JSON(field.Tree{"type": change, "object": body}))
}

func (w *stream) end(last *apierrors.StatusError) {
	if last != nil && !w.ended {
		w.send(watch.Error, statusOf(last))
	}
	w.ended = true
}

// catchUp sends what has been written since. An object that leaves the selection is sent as deleted, in its last selected state.
func (w *stream) catchUp() {
	for ; w.sent < len(w.server.history); w.sent++ {
		switch write := w.server.history[w.sent]; {
		case w.selects(write.id, write.next):
			w.send(watch.Modified, write.next)
		case w.selects(write.id, write.old):
			last, _ := field.Decode(field.JSON(write.old))
			field.Set(last, object.ResourceVersion, strconv.Itoa(w.sent+1))
			w.send(watch.Deleted, last)
		}
	}
}

func (w *stream) Read(p []byte) (int, error) {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	for {
		if !w.ended && !w.server.faults[w.kind].late {
			w.catchUp()
		}
		if w.ended || w.unread.Len() > 0 {
			return w.unread.Read(p)
		}
		w.server.changed.Wait()
	}
}

func (w *stream) Close() error {
	w.server.locked(func() { w.end(nil) })
	return nil
}
