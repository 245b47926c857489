package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

// Outcome is how far some objects have come.
type Outcome struct {
	// Pending names the first object that is not as wanted yet, if any.
	Pending *object.ID
	// Suspended is set if that is because it is suspended.
	Suspended bool
	// Problem is the worst, and Refused lists all that the server has refused.
	Problem *problem.Problem
	Refused []object.ID
	// Wake is when time alone will change the plan.
	Wake time.Time
}

// Order says whether an object that cannot be written yet holds up those after it, which may rely on it. It never holds up a repair.
type Order int

const (
	// Strict has it do so.
	Strict Order = iota
	// Lenient has it do so unless the server cannot be asked about it.
	Lenient
	// BestEffort writes every object that the server takes.
	BestEffort
	// OnlyRepair is for objects that come after others which hold them up.
	OnlyRepair
)

// passesOver reports whether an object that is not as wanted yet holds up no other.
func (o Order) passesOver(step plan.Step) bool {
	switch o {
	case BestEffort:
		// An object that is being deleted may be waiting for a controller that comes after it.
		terminating := step.Live != nil && step.Live.Deleting
		return step.Problem != nil || step.Suspended || terminating
	case Lenient:
		return step.Problem != nil && step.Problem.Unanswered
	}
	return false
}

// errStale says that an object has changed since it was planned for.
var errStale = errors.New("stale")

// Converge brings some of a revision's objects to their desired state, in order.
func (s *Session) Converge(ctx context.Context, rev *rollout.Revision, manifests []object.Manifest, mode plan.Mode, order Order) Outcome {
	var outcome Outcome
	for range rounds {
		steps := s.Survey(ctx, rev, manifests, mode, s.Log.State())
		var again bool
		if outcome, again = s.run(ctx, rev, steps, order); !again {
			return outcome
		}
	}
	outcome.Problem = problem.Worse(outcome.Problem, keepsChanging(*outcome.Pending))
	return outcome
}

// Report logs what a plan notes about a revision's objects, and writes none of them. It returns when to look again, or zero.
func (s *Session) Report(ctx context.Context, rev *rollout.Revision) time.Time {
	var outcome Outcome
	for _, step := range s.Survey(ctx, rev, rev.Objects, plan.Repair, s.Log.State()) {
		if step.Problem != nil && step.Problem.Grade == problem.Transient {
			step.Wake = s.Now().Add(rollout.LongRetry)
		}
		outcome.add(step, true)
		if !step.Action.Writes() {
			s.Log.Append(step.Notes...)
		}
	}
	return outcome.Wake
}

// run takes the steps, and reports whether they have to be planned again.
func (s *Session) run(ctx context.Context, rev *rollout.Revision, steps []plan.Step, order Order) (outcome Outcome, again bool) {
	held := order == OnlyRepair
	announced := false
	wrote := false
	for i, step := range steps {
		done := step.Action == plan.None
		switch {
		case !step.Action.Writes():
			s.Log.Append(step.Notes...)
		case !held || s.isRepair(step):
			if !announced {
				s.Intend(ctx, "write", writes(steps[i:]))
				announced = true
			}
			err := s.write(ctx, rev, step)
			done = err == nil
			if errors.Is(err, errStale) {
				again = true
			} else if !done {
				step.Problem = problem.Of(err)
			}
			wrote = wrote || done
		}
		outcome.add(step, done)
		if !done && !order.passesOver(step) && !premature(step, steps, rev) {
			held = true
		}
	}
	// A refusal counts only if it comes again now that the others are written.
	for _, id := range outcome.Refused {
		if wrote {
			clear(s.observed(ctx, id).DryRuns)
			again = true
		}
	}
	return outcome, again
}

func (o *Outcome) add(step plan.Step, done bool) {
	o.Wake = rollout.Earliest(o.Wake, step.Wake)
	if !done && o.Pending == nil {
		o.Pending = &step.Manifest.ID
		o.Suspended = step.Suspended
	}
	if step.Problem != nil && step.Problem.Reason == problem.Refused {
		o.Refused = append(o.Refused, step.Manifest.ID)
	}
	o.Problem = problem.Worse(o.Problem, step.Problem)
}

// isRepair reports whether a step undoes someone's edit or deletion.
func (s *Session) isRepair(step plan.Step) bool {
	bringsBack := step.Action == plan.Create && s.Log.State().Record(store.Object(step.Manifest.ObjectRef)).UID != ""
	return bringsBack || step.Outcome.Type == store.Repaired
}

func writes(steps []plan.Step) (ids []object.ID) {
	for _, step := range steps {
		if step.Action.Writes() {
			ids = append(ids, step.Manifest.ID)
		}
	}
	return ids
}

// Intend puts on disk what is about to be done.
func (s *Session) Intend(ctx context.Context, verb string, ids []object.ID) {
	const listed = 5
	var names []string
	for _, id := range ids[:min(len(ids), listed)] {
		names = append(names, id.String())
	}
	if len(ids) > listed {
		names = append(names, fmt.Sprintf("%d more", len(ids)-listed))
	}
	s.Log.Append(store.Event{
		Type: store.Intended, Message: fmt.Sprintf("About to %s %s.", verb, strings.Join(names, ", ")), Memo: store.Memo{Unconfirmed: true},
	})
	s.Log.Sync(ctx)
}

func (s *Session) write(ctx context.Context, rev *rollout.Revision, step plan.Step) error {
	id := step.Manifest.ID
	record := func() { s.Log.Append(append(slices.Clone(step.Notes), step.Outcome)...) }
	if step.Action == plan.Replace {
		if err := s.deleteToReplace(ctx, step); err != nil {
			return err
		}
		record()
		return s.reread(ctx, id)
	}
	live, unblocked, err := s.send(ctx, rev, &step)
	if unblocked && err != nil {
		record()
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return s.reread(ctx, id)
	case errors.Is(err, errSuspended):
		return err
	case err != nil:
		// The dry run passed or could not be made, so this may be a schema or a policy that is still settling.
		return s.failed(rev.Mask(), "apply", id, err).AtMost(problem.Doubtful)
	}
	s.Saw(id, live)
	step.Outcome.Cause = step.Cause()
	step.Outcome.Memo.Record = plan.Remember(rev.Mask(), rev.Number, step, live)
	if step.Action == plan.Create {
		step.Outcome.Memo.Created = true
		s.Log.Append(append([]store.Event{step.Outcome}, step.Notes...)...)
	} else {
		record()
	}
	return nil
}

func (s *Session) reread(ctx context.Context, id object.ID) error {
	if _, err := s.Read(ctx, id); err != nil {
		return err
	}
	return errStale
}
