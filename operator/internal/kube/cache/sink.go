package cache

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"ballast.sh/ballast/operator/internal/kube"
)

// Source delivers objects and their changes. Watches is the real one.
type Source interface {
	// Feed keeps a sink current until ctx ends, and does not call it before it returns.
	// await blocks until the sink has had its first list, or that has failed or is taking too long.
	Feed(ctx context.Context, selection kube.Selection, sink Sink) (await func(context.Context))
}

// Sink is a table, as its source sees it.
type Sink interface {
	// ReflectorStore takes what Decode returns.
	cache.ReflectorStore
	// Decode reduces an object to what the table keeps, so that the rest is never held.
	Decode(data []byte) (*Item, error)
	// Listing says that a list is about to be asked for.
	Listing()
	// SetFailing says whether the table has stopped getting changes.
	SetFailing(failing bool)
	// Interrupted says that a watch has failed or ended before its time, or with nil that it is back.
	Interrupted(err error)
}

// Item is an object as client-go's reflector sees it.
type Item struct {
	metav1.TypeMeta
	metav1.ObjectMeta

	// value is the table's *T. The reflector's store is not generic.
	value any
}

// DeepCopyObject implements runtime.Object. The value never changes, so it is shared.
func (i *Item) DeepCopyObject() runtime.Object { return new(*i) }

type sink[T any] struct{ *Table[T] }

func (s sink[T]) Decode(data []byte) (*Item, error) {
	var head struct {
		Metadata struct{ Namespace, Name, ResourceVersion string } `json:"metadata"`
	}
	err := json.Unmarshal(data, &head)
	key := Key{head.Metadata.Namespace, head.Metadata.Name}
	version := head.Metadata.ResourceVersion
	s.mu.RLock()
	known := s.rows[key]
	s.mu.RUnlock()
	if err == nil && known.version != version {
		known.value, err = s.spec.Reduce(key, data)
	}
	return &Item{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, ResourceVersion: version}, value: known.value}, err
}

func rowOf[T any](object any) (Key, row[T]) {
	item, _ := object.(*Item)
	value, _ := item.value.(*T)
	return Key{item.Namespace, item.Name}, row[T]{value: value, version: item.ResourceVersion}
}

func (s sink[T]) Listing() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, row := range s.rows {
		row.offered = false
		s.rows[key] = row
	}
}

func (s sink[T]) SetFailing(failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mark(s.synced, failing)
}

func (s sink[T]) Interrupted(err error) {
	if s.spec.Interrupted != nil {
		s.spec.Interrupted(err)
	}
}

func (s sink[T]) Add(object any) error    { return s.take(object, false) }
func (s sink[T]) Update(object any) error { return s.take(object, false) }
func (s sink[T]) Delete(object any) error { return s.take(object, true) }
func (sink[T]) Resync() error             { return nil }

func (s sink[T]) take(object any, gone bool) error {
	key, next := rowOf[T](object)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(key, next)
	if gone && !newer(s.rows[key].version, next.version) {
		s.set(key, row[T]{})
	}
	s.position = next.version
	return nil
}

func (s sink[T]) Replace(objects []any, version string) error {
	listed := map[Key]row[T]{}
	for _, object := range objects {
		if key, next := rowOf[T](object); next.value != nil {
			listed[key] = next
		}
	}
	s.replace(listed, version)
	return nil
}
