package cache

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"ballast.sh/ballast/operator/internal/kube"
)

// Forever stands in for an addon's name in List, for a watch that is never released and wakes nobody.
const Forever = ""

// sharedKey tells watches apart by what they select, and by the type that they keep of it.
type sharedKey struct {
	selection kube.Selection
	kept      reflect.Type
}

// sharedWatch lasts for as long as any addon holds it. Its table is a *Table of its key's type.
type sharedWatch struct {
	table   interface{ Stop() }
	holders map[string]bool
}

// List returns the selected objects by name, and reports whether that can be trusted. keep takes what is needed of each, or nil to leave
// it out. The objects stay watched for the addon, and a change in what is kept wakes it, until Release leaves the selection out.
func List[Object, T any](ctx context.Context, c *Cache, addon string, selection kube.Selection, keep func(*Object) *T) (all []*T, current bool) {
	if apis := c.client.APIs(); !apis.Serves(selection.Kind) {
		return nil, !apis.DiscoveryFailed(selection.Kind)
	}
	key := sharedKey{selection: selection, kept: reflect.TypeFor[T]()}
	c.mu.Lock()
	watch := c.shared[key]
	if watch == nil {
		watch = &sharedWatch{holders: map[string]bool{}}
		watch.table = NewTable(c.lifetime, c.Source, Spec[T]{
			Selection: selection,
			Reduce: func(_ Key, data []byte) (*T, error) {
				var o Object
				err := json.Unmarshal(data, &o)
				return keep(&o), err
			},
			Changed: func(old, next *T) {
				if !reflect.DeepEqual(old, next) {
					c.wakeWatchers(watch)
				}
			},
		})
		c.shared[key] = watch
	}
	watch.holders[addon] = true
	c.mu.Unlock()
	table := watch.table.(*Table[T])
	current = table.Current(ctx)
	return table.sorted(), current
}

func (c *Cache) wakeWatchers(watch *sharedWatch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, addon := range slices.Sorted(maps.Keys(watch.holders)) {
		if addon != Forever {
			c.Wake(addon)
		}
	}
}

// Release lets go of all that List watches for an addon, but for some selections.
func (c *Cache) Release(addon string, keep []kube.Selection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, watch := range c.shared {
		if !slices.Contains(keep, key.selection) {
			delete(watch.holders, addon)
		}
		if len(watch.holders) == 0 {
			watch.table.Stop()
			delete(c.shared, key)
		}
	}
}

func (t *Table[T]) sorted() (values []*T) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	byName := func(a, b Key) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace)) }
	for _, key := range slices.SortedFunc(maps.Keys(t.rows), byName) {
		values = append(values, t.rows[key].value)
	}
	return values
}

// Stop ends the table's watch.
func (t *Table[T]) Stop() { t.stop() }
