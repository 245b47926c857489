package cache

import (
	"cmp"
	"context"
	"maps"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

// removal is an object that left the labelled ones. It is kept for an addon, until that calls ForgetRemoved.
type removal struct {
	last  *object.Live
	addon string
	// absent is set once a direct read has shown that it did not just lose its label.
	absent bool
}

// followed is an object that is watched by name.
type followed struct {
	table  *Table[object.Live]
	addons map[string]bool
}

func kindOf(id object.ID) object.ID {
	id.Namespace = ""
	id.Name = ""
	return id
}

func keyOf(id object.ID) Key { return Key{id.Namespace, id.Name} }

// Expect starts the watch for an object's kind without waiting for it, so that several fill side by side.
func (c *Cache) Expect(id object.ID) {
	if c.client.APIs().Serves(id) {
		c.tableOf(id)
	}
}

func (c *Cache) tableOf(id object.ID) (table *Table[object.Live], byName bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if named := c.named[id]; named != nil {
		return named.table, true
	}
	kind := kindOf(id)
	if c.labelled[kind] == nil {
		c.labelled[kind] = c.watchObjects(kube.Selection{Kind: kind, Labels: v1.AddonLabel}, c.labelledChanged)
	}
	return c.labelled[kind], false
}

func (c *Cache) watchObjects(selection kube.Selection, changed func(old, next *object.Live)) *Table[object.Live] {
	return NewTable(c.lifetime, c.Source, Spec[object.Live]{
		Selection: selection, Changed: changed, Recovered: c.recovered, Interrupted: c.wakeIfBroken(),
		Reduce: func(_ Key, data []byte) (*object.Live, error) { return object.Read(selection.Kind, data) },
		Merge: func(next, earlier *object.Live) *object.Live {
			return next.After(earlier).Tallied(earlier, c.Clock.Now())
		},
	})
}

// look says what is known of an object, on behalf of an addon.
func (c *Cache) look(ctx context.Context, addon string, id object.ID) object.Observation {
	if apis := c.client.APIs(); apis.DiscoveryFailed(id) {
		return object.Observation{Presence: object.Unknown}
	} else if !apis.Serves(id) {
		return object.Observation{Presence: object.KindNotServed}
	}
	table, byName := c.tableOf(id)
	current := table.Current(ctx)
	// The table and c.removed change together, so both are held. An object that got its label back in between would be in neither.
	table.mu.RLock()
	defer table.mu.RUnlock()
	live := table.rows[keyOf(id)].value
	c.mu.Lock()
	defer c.mu.Unlock()
	removed, left := c.removed[id]
	switch {
	case !current:
		c.awaitingRecovery[addon] = true
		return object.Observation{Presence: object.Unknown, Object: live, WatchBroken: true}
	case live != nil:
		return object.Observation{Presence: object.Present, Object: live}
	case byName || removed.absent:
		return object.Observation{Presence: object.Absent, Object: removed.last}
	case left:
		return object.Observation{Presence: object.Unknown, Object: removed.last}
	}
	return object.Observation{Presence: object.NotCached}
}

// saw takes in the server's answer about an object, which is nil if it is absent.
// It returns the object with its trail.
func (c *Cache) saw(addon string, id object.ID, live *object.Live) *object.Live {
	c.mu.Lock()
	labelled := c.labelled[kindOf(id)]
	named := c.named[id]
	removed := c.removed[id]
	removed.absent = live == nil
	if removed.absent || removed.last != nil {
		removed.addon = cmp.Or(removed.addon, addon)
		c.removed[id] = removed
	} else {
		delete(c.removed, id)
	}
	c.mu.Unlock()
	if live == nil {
		return nil
	}
	live = live.After(removed.last)
	if id.Is("Namespace") {
		c.namespaces.Offer(keyOf(id), live.ResourceVersion, &id.Name)
	}
	if labelled != nil && live.Addon != "" {
		live = labelled.Offer(keyOf(id), live.ResourceVersion, live)
	}
	if named != nil {
		live = named.table.Offer(keyOf(id), live.ResourceVersion, live)
	}
	return live
}

func (c *Cache) labelledChanged(old, next *object.Live) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if next != nil {
		delete(c.removed, next.ID)
		c.Wake(next.Addon)
	} else {
		c.removed[old.ID] = removal{last: old, addon: old.Addon}
	}
	if old == nil {
		return
	}
	if next == nil || next.Addon != old.Addon {
		c.Wake(old.Addon)
	}
}

// ForgetRemoved frees what is kept of an addon's objects that are gone, but for those that it still has.
func (c *Cache) ForgetRemoved(addon string, has func(v1.ObjectRef) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.removed, func(id object.ID, r removal) bool { return r.addon == addon && !has(id.ObjectRef) })
}

// Follow watches these objects by name for an addon, in place of those that it followed before.
// That is for what has no label: sources of values, and objects whose label a rival strips.
func (c *Cache) Follow(addon string, ids []object.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		if c.named[id] == nil {
			named := &followed{addons: map[string]bool{}}
			named.table = c.watchObjects(kube.Selection{Kind: id}, func(old, next *object.Live) { c.namedChanged(named, old, next) })
			c.named[id] = named
		}
		c.named[id].addons[addon] = true
	}
	for _, id := range c.follows[addon] {
		if named := c.named[id]; named != nil && !slices.Contains(ids, id) {
			delete(named.addons, addon)
			if len(named.addons) == 0 {
				named.table.stop()
				delete(c.named, id)
			}
		}
	}
	c.follows[addon] = ids
	if len(ids) == 0 {
		delete(c.follows, addon)
	}
}

func (c *Cache) namedChanged(named *followed, old, next *object.Live) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for addon := range named.addons {
		if next == nil {
			c.removed[old.ID] = removal{last: old, addon: addon}
		}
		c.Wake(addon)
	}
	c.Wake(cmp.Or(next, old).Addon) // one addon's source can be another's object, which look then reads from here
}

// dropUnserved stops the watches of kinds that the server no longer has.
func (c *Cache) dropUnserved() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for kind, table := range c.labelled {
		if !c.client.APIs().Serves(kind) {
			table.stop()
			delete(c.labelled, kind)
		}
	}
}
