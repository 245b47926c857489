package cache

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"ballast.sh/ballast/operator/internal/kube"
)

// Key names an object within its kind.
type Key struct{ Namespace, Name string }

// Spec says what a table holds. Its functions are called with the table locked, but for Reduce.
type Spec[T any] struct {
	kube.Selection

	// Reduce keeps what is needed of an object's JSON. Nil leaves the object out.
	Reduce func(key Key, data []byte) (*T, error)
	// Merge, if set, lets a value inherit from the one that it follows.
	Merge func(next, earlier *T) *T
	// Changed, if set, is told of each change. Either value may be nil.
	Changed func(old, next *T)
	// Recovered, if set, is told when the table becomes trustworthy.
	Recovered func()
	// Interrupted, if set, is told when a watch fails or ends before its time, and with nil when it is back.
	Interrupted func(err error)
}

// Table mirrors a selection of objects, from a watch and from the answers to Ballast's own requests.
type Table[T any] struct {
	spec  Spec[T]
	stop  context.CancelFunc
	await func(context.Context)

	mu   sync.RWMutex
	rows map[Key]row[T]
	// position is the resourceVersion that the watch has reached.
	position        string
	synced, failing bool
}

type row[T any] struct {
	value   *T
	version string
	// offered marks what was learned from an answer since the last list began, and may be newer than it.
	offered bool
}

// NewTable starts to watch.
func NewTable[T any](ctx context.Context, source Source, spec Spec[T]) *Table[T] {
	t := &Table[T]{spec: spec, rows: map[Key]row[T]{}}
	ctx, t.stop = context.WithCancel(ctx)
	t.await = source.Feed(ctx, spec.Selection, sink[T]{t})
	return t
}

// Current waits for a new table's first answer, and reports whether the table can be trusted.
func (t *Table[T]) Current(ctx context.Context) bool {
	t.await(ctx)
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.synced && !t.failing
}

// Synced reports whether the table has ever been whole.
func (t *Table[T]) Synced() bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.synced
}

// Get returns one value, or nil.
func (t *Table[T]) Get(key Key) *T {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.rows[key].value
}

// Version returns one value's resourceVersion, or "".
func (t *Table[T]) Version(key Key) string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.rows[key].version
}

// Values returns all values, in no order.
func (t *Table[T]) Values() []*T {
	t.mu.RLock()
	defer t.mu.RUnlock()
	values := make([]*T, 0, len(t.rows))
	for _, row := range t.rows {
		values = append(values, row.value)
	}
	return values
}

// Offer takes in an answer that the watch has not delivered yet, so that Ballast reads its own writes.
// It returns the value as merged.
func (t *Table[T]) Offer(key Key, version string, value *T) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	if newer(version, t.position) {
		t.put(key, row[T]{value, version, true})
	}
	if row := t.rows[key]; row.version == version {
		return row.value
	}
	return value
}

func (t *Table[T]) put(key Key, next row[T]) {
	if old, known := t.rows[key]; !known || newer(next.version, old.version) {
		t.set(key, next)
	}
}

func (t *Table[T]) set(key Key, next row[T]) {
	old := t.rows[key].value
	if next.value == nil {
		delete(t.rows, key)
	} else {
		if t.spec.Merge != nil {
			next.value = t.spec.Merge(next.value, old)
		}
		t.rows[key] = next
	}
	isNews := old != nil || next.value != nil
	if t.spec.Changed != nil && isNews {
		t.spec.Changed(old, next.value)
	}
}

// replace takes in a whole list. It overrules versions, which go backwards when etcd is restored.
func (t *Table[T]) replace(listed map[Key]row[T], version string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range t.rows {
		if _, ok := listed[key]; !ok {
			listed[key] = row[T]{}
		}
	}
	for key, next := range listed {
		old := t.rows[key]
		if later := old.offered && newer(old.version, version); !later && old.version != next.version {
			t.set(key, next)
		}
	}
	t.position = version
	t.mark(true, false)
}

func (t *Table[T]) mark(synced, failing bool) {
	wasBroken := !t.synced || t.failing
	recovered := synced && !failing && wasBroken
	t.synced = synced
	t.failing = failing
	if recovered && t.spec.Recovered != nil {
		t.spec.Recovered()
	}
}

// newer compares resourceVersions. One that is no number counts as newer, which leaves the order to the watch.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err != nil || order > 0
}
