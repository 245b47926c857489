package rollout

import (
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

// Hook is an object that is made at some events of a release, and is not managed otherwise.
type Hook struct {
	object.Manifest

	Events         []HookEvent `json:"events"`
	DeletePolicies []string    `json:"deletePolicies,omitempty"`
}

// HookEvent says when a hook runs, in Helm's words, such as pre-upgrade.
type HookEvent string

// The events of an uninstall, and that of a helmTests check.
const (
	Test       HookEvent = "test"
	PreDelete  HookEvent = "pre-delete"
	PostDelete HookEvent = "post-delete"
)

// HookEvent returns the event whose hooks run in a phase. It is empty for a phase that runs none.
func (r *Revision) HookEvent(phase progress.Phase) HookEvent {
	switch phase {
	case progress.PreHooks:
		return HookEvent("pre-" + r.Operation)
	case progress.PostHooks:
		return HookEvent("post-" + r.Operation)
	}
	return ""
}

// HooksFor lists an event's hooks in order.
func (r *Revision) HooksFor(event HookEvent) []Hook {
	return slices.DeleteFunc(slices.Clone(r.Hooks), func(h Hook) bool { return !h.RunsAt(event) })
}

// RunsPods reports whether a phase has a hook that runs pods.
func (r *Revision) RunsPods(phase progress.Phase) bool {
	return slices.ContainsFunc(r.Hooks, func(h Hook) bool { return h.RunsPods() && h.RunsAt(r.HookEvent(phase)) })
}

// BlockingHooks lists the hooks that no other hook may run beside. A test changes nothing, so nothing has to wait for it.
func (r *Revision) BlockingHooks() (ids []object.ID) {
	for _, hook := range r.Hooks {
		if hook.RunsPods() && !hook.RunsAt(Test) {
			ids = append(ids, hook.ID)
		}
	}
	return ids
}

// Replacement returns the post-hook that has the kind and name of one of the revision's objects, and that stays. The object is then only
// a placeholder, as for a webhook that must not be called before its server runs.
func (r *Revision) Replacement(ref v1.ObjectRef) (hook Hook, found bool) {
	for _, hook := range r.Hooks {
		if hook.ObjectRef != ref || hook.RunsPods() || slices.Contains(hook.DeletePolicies, "hook-succeeded") {
			continue
		}
		if slices.ContainsFunc([]HookEvent{"post-install", "post-upgrade", "post-rollback"}, hook.RunsAt) {
			return hook, true
		}
	}
	return Hook{}, false
}

// RunsAt reports whether the hook is one of an event's.
func (h Hook) RunsAt(event HookEvent) bool { return slices.Contains(h.Events, event) }

// RunsPods reports whether the hook takes time, and can fail.
func (h Hook) RunsPods() bool { return h.Is("Pod") || h.IsJob() }

// hookKey is how status.hooksDone lists an event's hook, counted from 0. A chart may use one object for two.
func hookKey(event HookEvent, index int, hook object.ID) string {
	return problem.Legible(fmt.Sprintf("%s %d: %s", event, index+1, hook))
}

// nextHook returns the first of an event's hooks that is not among those done.
func (r *Revision) nextHook(event HookEvent, done []string) (index int, id object.ID, found bool) {
	for i, hook := range r.HooksFor(event) {
		if !slices.Contains(done, hookKey(event, i, hook.ID)) {
			return i, hook.ID, true
		}
	}
	return 0, object.ID{}, false
}
