package controller

import (
	"context"
	"maps"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/observe"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// observers follow an addon's objects from one reconcile to the next.
type observers map[object.ID]*observe.Observer

// logChanges logs what the watches show of the addon's pods, and of others' fields in its objects. It costs no request.
func (all observers) logChanges(ctx context.Context, s scope) {
	if s.head == nil || s.state.Phase == progress.Deleting {
		return
	}
	facts := observe.Facts{Now: s.now, Mask: s.head.Mask(), Log: s.session.Log.State()}
	if !s.state.Phase.Before(progress.Waiting) && s.state.Revision == s.head.Number {
		facts.Revision = s.state.Revision
	}
	if s.head.Number == 1 && s.head.LastHealthy != nil {
		facts.Adopted = s.head.Created
	}
	for _, manifest := range s.head.Objects {
		// The first watch of a new CRD's kind takes a second to open, so it is started early and not waited for here.
		s.session.Cache.Expect(manifest.ID)
		if facts.Revision == 0 && facts.Log.Record(store.Object(manifest.ObjectRef)).UID == "" {
			continue
		}
		seen := s.session.Look(ctx, manifest.ID)
		if seen.Presence != object.Present || seen.Object.Addon != s.addon.Name {
			continue
		}
		if all[manifest.ID] == nil {
			all[manifest.ID] = &observe.Observer{}
		}
		facts.Live = seen.Object
		facts.Manifest = manifest
		facts.Ignored = nil
		for _, rule := range s.session.Ignore {
			if rule.Target.Matches(manifest.ObjectRef) {
				facts.Ignored = append(facts.Ignored, rule.Path)
			}
		}
		events, wake := all[manifest.ID].Observe(facts)
		s.session.Log.Append(events...)
		s.alarm.set(wake)
	}
	if len(all) > len(s.head.Objects) {
		maps.DeleteFunc(all, func(id object.ID, _ *observe.Observer) bool { return !s.head.Has(id.ObjectRef) })
	}
}
