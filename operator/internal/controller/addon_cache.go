package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// addonCache holds the Addons. Those that it returns are shared, and must not be changed.
type addonCache struct {
	client *kube.Client
	table  *cache.Table[v1.Addon]
	wake   func(name string)
	// dependents holds, for each name, the Addons that depend on it. The table's lock guards it.
	dependents map[string]map[string]bool
	// unfinalized has the names of the Addons that were deleted with deletionPolicy Delete, before they had the finalizer.
	unfinalized sync.Map

	mu sync.Mutex
	// held has the Addons that are kept from writing an object, which any other's change may free.
	held map[string]bool
}

var addonCRD = kube.CRD("addons." + v1.GroupVersion.Group)

func addonID(name string) object.ID { return object.Named(v1.GroupVersion.String(), "Addon", "", name) }

func decodeAddon(_ cache.Key, data []byte) (*v1.Addon, error) {
	var addon v1.Addon
	err := json.Unmarshal(data, &addon)
	// These say who has changed the spec. The status has one writer.
	addon.ManagedFields = slices.DeleteFunc(addon.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "" })
	return &addon, err
}

func watchAddons(ctx context.Context, client *kube.Client, source cache.Source, wake func(string)) *addonCache {
	c := &addonCache{client: client, wake: wake, dependents: map[string]map[string]bool{}, held: map[string]bool{}}
	c.table = cache.NewTable(ctx, source, cache.Spec[v1.Addon]{
		Selection: kube.Selection{Kind: addonID("")}, Reduce: decodeAddon, Changed: c.changed,
	})
	return c
}

func (c *addonCache) changed(old, next *v1.Addon) {
	if next != nil {
		c.unfinalized.Delete(next.Name)
	} else if rollout.LacksFinalizer(old) {
		c.unfinalized.Store(old.Name, true)
	}
	name := cmp.Or(next, old).Name
	c.setHeld(name, next != nil && isHeld(next.Status))
	c.wakeHeld(name)
	for _, addon := range []*v1.Addon{old, next} {
		if addon == nil {
			continue
		}
		for _, dependency := range addon.Spec.DependsOn {
			c.link(dependency.Name, addon.Name, addon == next)
		}
		for dependent := range c.dependents[addon.Name] {
			c.wake(dependent)
		}
		if old == nil || next == nil || !onlyReported(old, next) {
			c.wake(addon.Name)
		}
	}
}

func (c *addonCache) setHeld(name string, held bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held {
		c.held[name] = true
	} else {
		delete(c.held, name)
	}
}

// wakeHeld wakes the Addons that may be waiting for an object of this one's.
func (c *addonCache) wakeHeld(by string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.held {
		if name != by {
			c.wake(name)
		}
	}
}

func isHeld(status v1.AddonStatus) bool {
	return slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.Reason == problem.ObjectHeld }) ||
		slices.ContainsFunc(status.Yielded, func(y v1.YieldedField) bool { return y.Reason == ownership.Shared })
}

func (c *addonCache) link(dependency, dependent string, linked bool) {
	dependents := c.dependents[dependency]
	switch {
	case linked && dependents == nil:
		c.dependents[dependency] = map[string]bool{dependent: true}
	case linked:
		dependents[dependent] = true
	default:
		delete(dependents, dependent)
		if len(dependents) == 0 {
			delete(c.dependents, dependency)
		}
	}
}

// onlyReported reports whether a change is no more than the controller's own status write.
func onlyReported(old, next *v1.Addon) bool {
	return old.UID == next.UID && old.Generation == next.Generation && next.Status.ObservedGeneration == next.Generation &&
		maps.Equal(old.Annotations, next.Annotations) && slices.Equal(old.Finalizers, next.Finalizers)
}

func (c *addonCache) wakeAll() {
	for _, addon := range c.table.Values() {
		c.wake(addon.Name)
	}
}

// peek returns an Addon as the watch last had it, or nil.
func (c *addonCache) peek(name string) *v1.Addon { return c.table.Get(cache.Key{Name: name}) }

// get returns an Addon, or nil. While the watch is broken it reads, or it could miss a suspension.
func (c *addonCache) get(ctx context.Context, name string) (*v1.Addon, error) {
	if c.table.Current(ctx) {
		return c.peek(name), nil
	}
	return c.read(ctx, name)
}

func (c *addonCache) read(ctx context.Context, name string) (*v1.Addon, error) {
	if !c.client.APIs().Serves(addonID(name)) {
		// Discovery can miss a kind. Only the CRD's absence shows that there are no Addons.
		if crd, err := c.client.Get(ctx, addonCRD); crd == nil && err == nil {
			return nil, nil
		}
	}
	data, err := c.client.Raw(ctx, addonID(name))
	if err != nil {
		return nil, problem.Read(addonID(name).ObjectRef, err)
	}
	if data == nil {
		return nil, nil
	}
	return c.offer(data)
}

// edit patches an Addon or its status, and returns the result.
func (c *addonCache) edit(ctx context.Context, addon *v1.Addon, edits []field.Edit, subresources ...string) (*v1.Addon, error) {
	edits = append([]field.Edit{{Op: "test", Path: "/metadata/uid", Value: addon.UID}}, edits...)
	data, err := c.client.Edit(ctx, addonID(addon.Name), edits, subresources...)
	if err != nil {
		return nil, err
	}
	return c.offer(data)
}

func (c *addonCache) offer(data []byte) (*v1.Addon, error) {
	addon, err := decodeAddon(cache.Key{}, data)
	if err != nil {
		return nil, err
	}
	return c.table.Offer(cache.Key{Name: addon.Name}, addon.ResourceVersion, addon), nil
}

// kubeVersion is the highest server version that any Addon has been made right for.
func (c *addonCache) kubeVersion(ctx context.Context) (text string) {
	c.table.Current(ctx)
	highest := version.MajorMinor(0, 0)
	for _, addon := range c.table.Values() {
		if seen, err := version.ParseGeneric(addon.Status.KubeVersion); err == nil && seen.GreaterThan(highest) {
			highest = seen
			text = addon.Status.KubeVersion
		}
	}
	return text
}
