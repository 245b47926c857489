// Package hook runs a chart's hooks: one at a time, each once, without ever waiting in place.
package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/adoption"
	"ballast.sh/ballast/store"
)

const (
	// attempts bounds the goes at one hook in one reconcile: find, delete, find, create.
	attempts = 4

	// The delete policies.
	onSuccess      = "hook-succeeded"
	onFailure      = "hook-failed"
	beforeCreation = "before-hook-creation"
)

// Run is the hooks of one event of one revision, such as pre-upgrade.
type Run struct {
	Session  *apply.Session
	Revision *rollout.Revision
	Event    rollout.HookEvent
	// Attempt tells apart the runs of a revision's tests.
	Attempt string
}

func (r Run) token(i int) string {
	return fmt.Sprintf("%s/%d/%s%s/%d", r.Revision.UID, r.Revision.Number, r.Event, r.Attempt, i+1)
}

// Await returns what keeps the event's hook with that index from having succeeded. It starts the hook, unless it is only to watch.
func (r Run) Await(ctx context.Context, i int, onlyWatch bool) rollout.Obstacle {
	hook := r.Revision.HooksFor(r.Event)[i]
	o := rollout.Obstacle{Wait: rollout.Wait{Reason: rollout.ForHook, Object: hook.ID, Detail: string(r.Event)}}
	var live *object.Live
	var err error
	if onlyWatch {
		live, err = r.Session.Find(ctx, hook.ID, false)
	} else {
		live, err = r.start(ctx, i, hook)
	}
	switch {
	case err != nil:
		o.Problem = problem.Of(err)
	case !r.made(i, live):
	case live.Health.Failed && hook.RunsPods():
		o.Problem = problem.New(problem.Terminal, problem.HookFailed, "%s hook %s failed", r.Event, hook)
	case succeeded(hook, live):
		return rollout.Obstacle{}
	}
	return o
}

func succeeded(hook rollout.Hook, live *object.Live) bool {
	if hook.Is("Pod") {
		return field.At[string](live.Tree(), "status", "phase") == "Succeeded"
	}
	isDoneOnceMade := !hook.RunsPods() && !hook.IsCRD()
	return live.Health.Healthy() || isDoneOnceMade
}

// Running returns one of these hooks whose pods may still be running, whichever revision started it, or nil.
func Running(ctx context.Context, s *apply.Session, hooks []rollout.Hook) (*object.Live, error) {
	for _, hook := range hooks {
		if !hook.RunsPods() {
			continue
		}
		live, err := s.Find(ctx, hook.ID, false)
		runs := live != nil && live.Addon == s.Addon.Name && !succeeded(hook, live) && !live.Health.Failed
		if err != nil || runs {
			return live, err
		}
	}
	return nil, nil
}

// StartedBy reports whether a revision has created a hook's object.
func StartedBy(live *object.Live, rev *rollout.Revision) bool {
	return strings.HasPrefix(live.HookRun(), fmt.Sprintf("%s/%d/", rev.UID, rev.Number))
}

// Stop deletes a running hook. Its object stays until its pods are gone.
func Stop(ctx context.Context, s *apply.Session, live *object.Live) error {
	s.Intend(ctx, "stop the hook", []object.ID{live.ID})
	if err := s.DeleteWith(ctx, live, metav1.DeletePropagationForeground); err != nil {
		return err
	}
	s.Log.Append(store.Event{
		Type: store.HookStopped, Object: store.Object(live.ObjectRef), Message: fmt.Sprintf("Stopped the hook %s.", live),
		Cause: "It has run for longer than spec.timeout, and something else was waiting for it.",
	})
	return nil
}

func (r Run) made(i int, live *object.Live) bool {
	return live != nil && live.HookRun() == r.token(i)
}

// start returns this run's object for a hook, making it if need be.
func (r Run) start(ctx context.Context, i int, hook rollout.Hook) (*object.Live, error) {
	s := r.Session
	if !s.Client.APIs().Serves(hook.ID) {
		s.Cache.Rediscover()
		return nil, problem.New(problem.Doubtful, problem.KindNotServed, "the server does not serve %s %s, which hook %s needs",
			hook.APIVersion, hook.Kind, hook)
	}
	for range attempts {
		live, err := s.Find(ctx, hook.ID, false)
		switch {
		case err != nil || r.made(i, live):
			return live, err
		case live != nil && live.Deleting:
			return nil, problem.New(problem.Transient, problem.Retrying, "waiting for an earlier %s to go, before the %s hook", hook, r.Event)
		case live != nil && r.refuseToTake(ctx, live) != nil:
			return nil, problem.New(problem.Persistent, problem.ObjectHeld, "the %s hook cannot run: %s", r.Event, r.refuseToTake(ctx, live))
		case live != nil && r.replaces(hook, live):
			s.Intend(ctx, "delete the earlier hook", []object.ID{hook.ID})
			err = s.Delete(ctx, live)
		default:
			err = r.create(ctx, i, hook, live)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, problem.New(problem.Transient, problem.Retrying, "waiting for %s hook %s", r.Event, hook)
}

// replaces reports whether an object that has a hook's name is deleted to make way for it, and not updated.
// One that has left the templates is: it would be pruned anyway, and the hook may differ from it in an immutable field.
func (r Run) replaces(hook rollout.Hook, live *object.Live) bool {
	leftover := slices.ContainsFunc(r.Revision.Leftovers, func(l rollout.Leftover) bool { return l.ObjectRef == hook.ObjectRef && !l.Keep })
	wouldBePruned := leftover && !live.Kept
	mayGo := hook.RunsPods() || slices.Contains(hook.DeletePolicies, beforeCreation) || wouldBePruned
	return mayGo && !live.HoldsData()
}

// refuseToTake returns nil if an object that has a hook's name is the addon's, or free to be adopted.
func (r Run) refuseToTake(ctx context.Context, live *object.Live) *problem.Problem {
	s := r.Session
	if held := adoption.Held(ctx, s.View, live); held != nil || live.Addon == s.Addon.Name {
		return held
	}
	if !s.Addon.Spec.Adopt || s.Others.Holding(live.Addon, live.ObjectRef) != plan.NotHeld {
		return problem.Held(problem.Hold{Object: live.ObjectRef, Why: "already exists and is not this addon's"})
	}
	return nil
}

func (r Run) body(i int, hook rollout.Hook) field.Tree {
	body := hook.Body(r.Session.Addon.Name)
	field.Set(body, object.HookRun, r.token(i))
	return body
}

func (r Run) create(ctx context.Context, i int, hook rollout.Hook, earlier *object.Live) error {
	s, body := r.Session, r.body(i, hook)
	if hook.RunsPods() {
		field.Remove(body, object.TTL) // Clean sets it once the outcome is recorded, or the Job could finish and go unseen.
	}
	s.Intend(ctx, "create the hook", []object.ID{hook.ID})
	live, err := s.Put(ctx, r.Revision.Mask(), hook.ID, body, earlier)
	if live != nil {
		s.Log.Append(store.Event{
			Type: store.HookStarted, Object: store.Object(hook.ObjectRef), Message: fmt.Sprintf("Started the %s hook %s.", r.Event, hook),
		})
	}
	return err
}

// Clean deletes the run's finished objects that a policy says to, and gives the others their TTL.
// The outcome must have been recorded first, for the object is the only other evidence that the hook has run.
// While one of them is running, all stay, since it may need the others.
func (r Run) Clean(ctx context.Context) error {
	s := r.Session
	running, err := Running(ctx, s, r.Revision.HooksFor(r.Event))
	isNeeded := running != nil && !running.Deleting
	if err != nil || isNeeded {
		return err
	}
	for i, hook := range slices.Backward(r.Revision.HooksFor(r.Event)) {
		live, err := s.Find(ctx, hook.ID, false)
		if err != nil {
			return err
		}
		if !r.made(i, live) || live.Deleting || live.HoldsData() {
			continue
		}
		policy := onSuccess
		if live.Health.Failed && hook.RunsPods() {
			policy = onFailure
		}
		if slices.Contains(hook.DeletePolicies, policy) {
			s.Intend(ctx, "delete the finished hook", []object.ID{hook.ID})
			err = s.Delete(ctx, live)
		} else if hook.IsJob() {
			err = s.SetTTL(ctx, r.Revision, live, r.body(i, hook))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
