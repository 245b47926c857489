package apply

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// CheckOptions say which failed dry runs do not count.
type CheckOptions struct {
	// Lenient passes over an object that the server cannot be asked about.
	Lenient bool
	// HooksToRun passes over a refusal that the revision's pre-hooks may remove.
	HooksToRun bool
	// Quick leaves out the objects that the revision will write ahead of the rest.
	Quick bool
}

func (o CheckOptions) mode(rev *rollout.Revision) plan.Mode {
	writesAhead := rev.Number == 1 || rev.RelabelsAhead()
	if o.Quick && writesAhead {
		return plan.QuickCheck
	}
	return plan.Check
}

// Check dry-runs a revision that has not been applied.
func (s *Session) Check(ctx context.Context, rev *rollout.Revision, state store.State, o CheckOptions) *Review {
	r := &Review{session: s, Revision: rev}
	var ready []object.Manifest
	var later []plan.Step
	var missing []string
	for _, manifest := range rev.Objects {
		unknown := s.Client.APIs().DiscoveryError(manifest.ID)
		switch {
		case s.Brings(rev, manifest.ID), unknown != nil && o.Lenient && serves(rev, manifest.Group):
			later = append(later, plan.Step{Action: plan.Create, Manifest: manifest})
		case unknown != nil:
			r.Problem = problem.Of(unknown)
			return r
		case !s.Client.APIs().Serves(manifest.ID):
			missing = append(missing, fmt.Sprintf("%s (%s)", manifest.Kind, manifest.APIVersion))
		default:
			ready = append(ready, manifest)
		}
	}
	if missing != nil {
		slices.Sort(missing)
		r.Problem = problem.New(problem.Terminal, problem.KindNotServed,
			"the server does not serve %s: install the CRDs first", strings.Join(slices.Compact(missing), ", "))
		return r
	}
	hooks := o.HooksToRun && rev.RunsPods(progress.PreHooks)
	steps := append(s.Survey(ctx, rev, ready, o.mode(rev), state.Fold(store.Event{Type: store.RevisionStarted})), later...)
	var holds []problem.Hold
	for i, step := range steps {
		switch {
		case step.Problem == nil:
		case step.Problem.Holds != nil:
			holds = append(holds, step.Problem.Holds...)
		case o.Lenient && step.Problem.Unanswered, premature(step, steps, rev):
			steps[i].Problem = nil
		case hooks && s.hookMayRemove(step):
			steps[i].Problem = nil
			r.Recheck = true
		}
		r.Problem = problem.Worse(r.Problem, steps[i].Problem)
	}
	r.Steps = steps
	if r.Problem != nil && r.Problem.Holds != nil {
		r.Problem = problem.Held(holds...)
	}
	if r.Problem == nil {
		r.Problem = s.LeftoversOf(rev).checkWay(ctx)
	}
	if r.Problem == nil && rev.Operation != rollout.Rollback {
		r.checkPods(ctx, hooks)
	}
	return r
}

// serves reports whether a revision has the APIService of a group, whose backend it may be about to fix.
func serves(rev *rollout.Revision, group string) bool {
	return slices.ContainsFunc(rev.Objects, func(m object.Manifest) bool { return m.Kind == "APIService" && strings.HasSuffix(m.Name, "."+group) })
}

// Brings reports whether a revision has the CRD or the namespace that an object cannot exist without yet.
func (s *Session) Brings(rev *rollout.Revision, id object.ID) bool {
	if !s.Client.APIs().Serves(id) {
		return object.Defined(rev.Objects, id)
	}
	if id.Namespace == "" || s.Cache.HasNamespace(id.Namespace) {
		return false
	}
	return id.Namespace == rev.Release.Namespace || rev.Has(object.Core("Namespace", "", id.Namespace).ObjectRef)
}

// premature reports whether a step's refusal may end once the revision's other objects are written: the object's CRD,
// what a Pod needs to be admitted, a new object that a webhook may be asking for, or a workload that may be that webhook.
func premature(refused plan.Step, steps []plan.Step, rev *rollout.Revision) bool {
	if refused.Problem == nil || refused.Problem.Reason != problem.Refused {
		return false
	}
	id, denial := refused.Manifest.ID, refused.Problem.Denial
	ownWebhook := denial != nil && slices.ContainsFunc(rev.Objects, func(m object.Manifest) bool {
		return m.IsWebhook() && bytes.Contains(m.JSON, field.JSON(denial.Webhook))
	})
	return slices.ContainsFunc(steps, func(step plan.Step) bool {
		other := step.Manifest
		podsNeedIt := other.Is("ServiceAccount") || other.Kind == "PriorityClass" || other.Kind == "RuntimeClass"
		admits := id.Is("Pod") && podsNeedIt
		// Any denial may quote the refused object's own name, which charts give to most of their objects.
		askedFor := denial != nil && step.Action == plan.Create && strings.Contains(denial.Message, other.Name) &&
			!strings.Contains(id.Namespace+"/"+id.Name, other.Name)
		// The chart's own webhook may want one of the chart's objects to be there or to have changed, and need not name it.
		mayMatter := other.IsWorkload() || other.Group == id.Group || step.Action == plan.Create
		sibling := ownWebhook && other.ID != id && mayMatter
		if !step.Action.Writes() {
			return false
		}
		return other.Defines(id) || admits || askedFor || sibling
	})
}

// hookMayRemove reports whether a refusal rests on something that a hook can change: a webhook's view, a CRD's schema,
// or the live object, which it may delete. An object that is invalid by itself stays so.
func (s *Session) hookMayRemove(refused plan.Step) bool {
	if refused.Problem.Reason != problem.Refused {
		return false
	}
	return refused.Immutable || refused.Problem.Denial != nil || s.Client.APIs().Custom(refused.Manifest.ID)
}
