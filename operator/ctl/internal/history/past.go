package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// StatusAt returns the named Addons, or all of them, with the name, UID and status that they had at a time.
// The log holds no spec, so each is at the generation that its status had observed, and is suspended if its status said so.
func StatusAt(ctx context.Context, log store.Reader, at time.Time, names ...string) ([]v1.Addon, error) {
	moment, err := log.At(ctx, at)
	if err != nil {
		return nil, err
	}
	when := at.Format(time.RFC3339)
	if moment.Unknown != "" {
		return nil, fmt.Errorf("cannot know the status at %s: %s", when, moment.Unknown)
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(moment.Addons))
	}
	var addons []v1.Addon
	for _, name := range names {
		state, found := moment.Addons[name]
		switch {
		case !found:
			return nil, exit.Usage.Errorf("the log knows no Addon named %q at %s", name, when)
		case state.Stale:
			return nil, fmt.Errorf("cannot know the status of %s at %s: the log has a gap, and had not read the addon again by then", name, when)
		}
		addons = append(addons, reported(name, state))
	}
	return addons, nil
}

func reported(name string, state store.State) v1.Addon {
	addon := v1.Addon{Status: v1.AddonStatus{ObservedGeneration: -1}}
	addon.SetGroupVersionKind(v1.GroupVersion.WithKind("Addon"))
	if state.Status != nil {
		addon.Status = *state.Status
	}
	addon.Name = name
	addon.UID = types.UID(state.UID)
	addon.Generation = max(addon.Status.ObservedGeneration, 1)
	addon.Spec.Suspend = meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionSuspended)
	return addon
}

// Recent returns the last events of an addon, without the reconciles that changed nothing.
func Recent(ctx context.Context, log store.Reader, addon string, count int) ([]store.Event, error) {
	page, err := store.ReadAll(ctx, log, store.Query{Addon: addon, Types: NotableTypes(), Limit: count})
	return page.Items, err
}

// NotableTypes lists the event types that are shown by default.
func NotableTypes() []store.Type {
	return slices.DeleteFunc(store.Types(), func(t store.Type) bool { return t.Bookkeeping() || t == store.Suppressed })
}

// Knows reports whether the log has any event of an addon.
func Knows(ctx context.Context, log store.Reader, addon string) (bool, error) {
	own := slices.DeleteFunc(store.Types(), func(t store.Type) bool { return t == store.Gap || t == store.Started })
	page, err := log.Query(ctx, store.Query{Addon: addon, Types: own, Limit: 1})
	return len(page.Items) > 0, err
}
