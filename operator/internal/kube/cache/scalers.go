package cache

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/kube"
)

// scalerKinds are watched in the whole cluster. Only the objects that scale something are kept.
var scalerKinds = []object.ID{
	object.Named("autoscaling/v1", ownership.HPA, "", ""),
	object.Named("keda.sh/v1alpha1", ownership.ScaledObject, "", ""),
	object.Named("apps/v1", "Deployment", "", ""),
}

type scaler []ownership.Autoscaler

// scalers indexes the cluster's autoscalers by their targets.
type scalers struct {
	mu       sync.Mutex
	tables   map[object.ID]*Table[scaler]
	byTarget map[Key][]ownership.Autoscaler
	rights   map[rightsKey]rights
}

type rightsKey struct{ autoscaler, target v1.ObjectRef }

// rights says whether an autoscaler could write its target, when that was at a generation.
type rights struct {
	generation int64
	allowed    bool
}

// Believes reports whether an autoscaler in the cluster can do what it is set up for. Anyone can make a Deployment with the right
// flags, so a program in another namespace needs the right to write its target. That is asked again when either of them changes.
func (c *Cache) Believes(ctx context.Context, autoscaler ownership.Autoscaler, target object.ID, generation int64) (bool, error) {
	if autoscaler.Self.Namespace == target.Namespace {
		return true, nil
	}
	s := &c.scalers
	key := rightsKey{autoscaler.Self, autoscaler.Target}
	s.mu.Lock()
	known, asked := s.rights[key]
	s.mu.Unlock()
	if asked && known.generation == generation {
		return known.allowed, nil
	}
	var subresources []string
	if autoscaler.Reason != ownership.VerticalAutoscaler {
		subresources = []string{"scale"}
	}
	allowed, err := c.client.MayWrite(ctx, autoscaler.Self.Namespace, autoscaler.ServiceAccount, target, subresources...)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rights[key] = rights{generation, allowed}
	}
	return allowed, err
}

// Autoscalers lists those in the cluster that may be aimed at an object.
func (c *Cache) Autoscalers(ref v1.ObjectRef) []ownership.Autoscaler {
	c.scalers.mu.Lock()
	defer c.scalers.mu.Unlock()
	return c.scalers.byTarget[Key{ref.Namespace, ref.Name}]
}

// AutoscalersUnknown reports whether there may be autoscalers that the cache does not know of.
func (c *Cache) AutoscalersUnknown(ctx context.Context, addon string) bool {
	c.scalers.mu.Lock()
	tables := slices.Collect(maps.Values(c.scalers.tables))
	c.scalers.mu.Unlock()
	unknown := slices.ContainsFunc(scalerKinds, c.client.APIs().DiscoveryFailed) ||
		slices.ContainsFunc(tables, func(table *Table[scaler]) bool { return !table.Current(ctx) })
	if unknown {
		c.wakeOnRecovery(addon)
	}
	return unknown
}

// watchScalers keeps one watch for each kind of autoscaler that is served.
func (c *Cache) watchScalers(ctx context.Context) {
	s := &c.scalers
	for _, kind := range scalerKinds {
		s.mu.Lock()
		table := s.tables[kind]
		served := c.client.APIs().Serves(kind)
		if served && table == nil {
			s.tables[kind] = NewTable(ctx, c.Source, c.scalerSpec(kind))
		} else if !served {
			delete(s.tables, kind)
		}
		s.mu.Unlock()
		if !served && table != nil {
			table.stop()
			table.replace(map[Key]row[scaler]{}, "")
		}
	}
}

func (c *Cache) scalerSpec(kind object.ID) Spec[scaler] {
	return Spec[scaler]{
		Selection: kube.Selection{Kind: kind}, Changed: c.scalerChanged, Recovered: c.recovered, Interrupted: c.missed,
		Reduce: func(key Key, data []byte) (*scaler, error) {
			id := kind
			id.Namespace = key.Namespace
			id.Name = key.Name
			if found := scaler(ownership.AutoscalersIn(id, data)); found != nil {
				return &found, nil
			}
			return nil, nil
		},
	}
}

func (c *Cache) scalerChanged(old, next *scaler) {
	if reflect.DeepEqual(old, next) {
		return
	}
	s := &c.scalers
	var targets []Key
	s.mu.Lock()
	for _, version := range []*scaler{old, next} {
		if version == nil {
			continue
		}
		for _, autoscaler := range *version {
			key := Key{autoscaler.Target.Namespace, autoscaler.Target.Name}
			known := slices.Clone(s.byTarget[key])
			if version == next {
				known = append(known, autoscaler)
			} else {
				known = slices.DeleteFunc(known, func(a ownership.Autoscaler) bool { return a.Self == autoscaler.Self })
			}
			s.byTarget[key] = known
			if len(known) == 0 {
				delete(s.byTarget, key)
			}
			targets = append(targets, key)
			delete(s.rights, rightsKey{autoscaler.Self, autoscaler.Target})
		}
	}
	s.mu.Unlock()
	for _, key := range targets {
		c.wakeHolders(key)
	}
}

// wakeHolders wakes the addons that have an object of that name.
func (c *Cache) wakeHolders(key Key) {
	c.mu.Lock()
	tables := slices.Collect(maps.Values(c.labelled))
	for id, named := range c.named {
		if keyOf(id) == key {
			for addon := range named.addons {
				c.Wake(addon)
			}
		}
	}
	c.mu.Unlock()
	for _, table := range tables {
		if live := table.Get(key); live != nil {
			c.Wake(live.Addon)
		}
	}
}
