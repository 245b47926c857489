package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/revision/build"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// forecast is the working state for one addon's diff.
type forecast struct {
	Diff
	build.Request

	session *apply.Session
	sources build.Sources
	// log is the fold of the events that the operator would log. Request.State follows it.
	log store.State
	// next is the revision that would start, if one would.
	next *rollout.Revision
	// pruned are the live objects that would be deleted.
	pruned []object.Manifest
}

func (f *forecast) append(events []store.Event) {
	for _, event := range events {
		f.log = f.log.Fold(event)
	}
	f.State = f.log.Progress
}

// Diff returns what applying the proposals together would do, in their order.
func (c *Cluster) Diff(ctx context.Context, proposals []Proposal) []Diff {
	forecasts := parallel.Map(parallel.Few, proposals, func(p Proposal) *forecast {
		f, err := c.observe(ctx, p)
		if live := c.existing(f.Name); live != nil && p.Rejection == nil {
			f.Settings = Settings(live.Spec, p.Addon.Spec)
		}
		if err == nil {
			err = c.draft(ctx, f, proposals)
		}
		f.fail(err)
		return f
	})
	// One addon may bring the CRDs or the namespace that another needs, so all are rendered first.
	var coming []*rollout.Revision
	for _, f := range forecasts {
		if f.next != nil {
			coming = append(coming, f.next)
		}
	}
	return parallel.Map(parallel.Few, forecasts, func(f *forecast) Diff {
		if f.Problem != nil {
			return f.Diff
		}
		f.session.Others = c.othersThan(f.Name, proposals, coming)
		f.fail(f.plan(ctx, coming))
		server, _ := version.ParseGeneric(c.Client.APIs().Cluster.Version)
		minor := int(cmp.Or(server, version.MajorMinor(1, 0)).Minor())
		rev := cmp.Or(f.next, f.Head)
		f.Findings = append(c.findRisks(ctx, f, &rev.Render, minor), c.findLosses(ctx, f, rev, coming)...)
		return f.Diff
	})
}

func (f *forecast) fail(err error) {
	if err != nil {
		f.Problem = ProblemOf(err)
	}
}

// draft makes the revision that the operator would start, if any.
func (c *Cluster) draft(ctx context.Context, f *forecast, all []Proposal) error {
	if fault := build.CheckDependencies(f.View.Addon, func(name string) *v1.Addon { return c.proposed(name, all) }); fault != nil {
		return fault
	}
	draft, err := c.decide(ctx, f)
	if draft != nil && err == nil {
		f.next = draft.Next(f.Request, time.Now())
		f.Revision = f.next.Number
		f.Message = fmt.Sprintf("Revision %d, with chart %s. %s", f.Revision, f.next.DescribeChart(), f.next.Cause)
	}
	f.addNotes()
	return err
}

// decide runs the operator's state machine until it would either start a new revision or go on with the current one.
// It ignores whatever would only delay a revision, such as a suspension, a freeze or a dependency.
func (c *Cluster) decide(ctx context.Context, f *forecast) (draft *build.Draft, err error) {
	addon, apis := f.View.Addon.DeepCopy(), c.Client.APIs()
	addon.Spec.Suspend = false
	addon.DeletionTimestamp = nil
	for _, name := range []string{v1.SuspendAnnotation, v1.SuspendUntilAnnotation, v1.SuspendObjectsAnnotation, v1.FreezeAnnotation} {
		delete(addon.Annotations, name)
	}
	facts := rollout.Facts{
		Now: time.Now(), Addon: addon, Head: f.Head, Spec: rollout.Spec{Inputs: f.Spec.Inputs, Policy: f.Spec.Policy, Digests: f.Spec.Digests()},
		Server: rollout.Server{Version: apis.Cluster.Version, APIs: apis.Digest},
	}
	for {
		facts.TakeFrom(f.log)
		decision := rollout.Decide(facts)
		f.append(decision.Events)
		switch command := decision.Command.(type) {
		case nil:
			if !decision.Acts() {
				return nil, nil
			}
		case rollout.Build:
			if draft, err = c.builder.Draft(ctx, f.Request, command.Source); err != nil {
				return nil, err
			}
			rollout.SetResult(&facts.Results, command, draft.Result())
		case rollout.Start:
			return draft, nil
		case rollout.RollBack:
			return c.builder.RollBack(ctx, f.Request, command)
		case rollout.SetFinalizer:
			rollout.SetResult(&facts.Results, command, rollout.Obstacle{})
		case rollout.FindRunningHook:
			rollout.SetResult(&facts.Results, command, rollout.RunningHook{})
		case rollout.ReportEdits:
			rollout.SetResult(&facts.Results, command, nil)
		case rollout.RunHook:
			rollout.SetResult(&facts.Results, command, rollout.HookRun{Obstacle: rollout.Obstacle{Wait: rollout.Wait{Reason: rollout.ForHook}}})
		default:
			return nil, nil
		}
	}
}

func (f *forecast) addNotes() {
	if f.next == nil && f.Head != nil && f.Head.WhyMasked() != "" { // A new revision says it in its cause.
		f.Notes = append(f.Notes, f.Head.WhyMasked())
	}
	if f.View.Addon.Suspended() {
		f.Notes = append(f.Notes, "The addon is suspended: nothing is written until it is resumed.")
	}
	for _, o := range suspension.Of(f.View.Addon, time.Now()) {
		f.Notes = append(f.Notes, fmt.Sprintf("%s is suspended: it is not written %s.", o, suspension.Until(o.Until, "it is resumed")))
	}
	if f.next != nil && f.next.Operation != rollout.Rollback {
		if deferral := rollout.Deferral(f.View.Addon, f.Spec.Windows, f.Head == nil, time.Now()); deferral != nil {
			f.Notes = append(f.Notes, "Deferred: "+rollout.DescribeDeferral(deferral)+".")
		}
	}
	switch rev := cmp.Or(f.next, f.Head); {
	case rev == nil, f.next != nil && f.next.Operation == rollout.Rollback:
	case rev.Restores != nil:
		f.Stuck = &Problem{Reason: problem.RolledBack, Message: fmt.Sprintf(
			"The addon is rolled back to revision %d. It stays so until you change what was undone, or run `addonctl retry`.", *rev.Restores)}
	case f.next == nil && f.State.Failure != nil:
		f.Stuck = &Problem{Reason: f.State.Failure.Reason, Message: fmt.Sprintf(
			"Revision %d has already failed with the same spec and values: %s", rev.Number, f.State.Failure.Message)}
	}
	if f.Stuck != nil {
		f.Notes = append(f.Notes, f.Stuck.Message)
	}
}

func (f *forecast) plan(ctx context.Context, coming []*rollout.Revision) error {
	rev, phase := f.next, progress.PreHooks
	if rev == nil {
		rev = f.Head
		phase = f.State.Phase
	}
	review := &apply.Review{Steps: f.planRepair(ctx)}
	if phase.Before(progress.Starting) {
		review = f.check(ctx, rev, coming)
	}
	steps, refusal := review.Steps, review.Problem
	for _, step := range steps {
		refusal = problem.Worse(refusal, step.Problem)
	}
	f.addNamespace(rev)
	f.addSteps(steps, f.View.Addon.Status.Yielded)
	f.noteAdded(steps)
	f.addHooks(rev, phase)
	if refusal != nil {
		return refusal
	}
	if err := f.addChecks(ctx, rev, review); err != nil || phase == progress.Complete {
		return err
	}
	return f.addLeftovers(ctx, rev)
}

// addChecks lists what a new revision would have to get through.
func (f *forecast) addChecks(ctx context.Context, rev *rollout.Revision, review *apply.Review) error {
	checks := rev.Checks(&f.View.Addon.Spec)
	if checks.Invalid != nil {
		return checks.Invalid
	}
	if f.next == nil || rev.Operation == rollout.Rollback {
		return nil
	}
	if err := f.addGuards(ctx, rev, review); err != nil {
		return err
	}
	checks = rev.Checks(&f.View.Addon.Spec)
	for _, p := range checks.Cluster {
		f.ClusterChecks = append(f.ClusterChecks, p.Name)
	}
	for _, change := range review.ChangesToTry(ctx) {
		if skip := review.PlanTrial(change).Skip; skip != "" {
			f.Notes = append(f.Notes, fmt.Sprintf("%s gets no trial: %s.", change.Workload.ID, skip))
		} else {
			f.Trials = append(f.Trials, change.Workload.ObjectRef)
		}
	}
	for _, p := range checks.Probes(progress.State{}) {
		f.Checks = append(f.Checks, Check{p.Name, p.Revision})
	}
	f.Checks = slices.Compact(f.Checks)
	if checks.Soak > 0 {
		f.Soak = checks.Soak.String()
	}
	if rev.Operation == rollout.Upgrade {
		f.VerifiedBy = evidenceFor(rev, f.Checks)
	}
	return nil
}

// addGuards says whether an upgrade is critical, and plans its canaries.
func (f *forecast) addGuards(ctx context.Context, rev *rollout.Revision, review *apply.Review) error {
	reasons, err := review.WhyCritical(ctx)
	switch {
	case reasons != nil:
		rev.Critical = &rollout.Critical{Reasons: reasons}
	case rev.Critical != nil:
	case err != nil:
		f.Notes = append(f.Notes, fmt.Sprintf("addonctl %s.", err))
		return nil
	default:
		return nil
	}
	f.Critical = rev.Critical.Reasons
	err = review.PlanCanaries(ctx, f.log, true)
	for _, planned := range rev.Canaries {
		f.Canaries = append(f.Canaries, planned.DaemonSet.ObjectRef)
	}
	return err
}

func evidenceFor(rev *rollout.Revision, checks []Check) Evidence {
	switch {
	case len(checks) > 0:
		return ByChecks
	case slices.ContainsFunc(rev.Objects, object.Manifest.IsWorkload):
		return ByReadiness
	}
	return ByStatus
}

// planRepair plans a repair of the revision that runs. That also rebuilds the per-object records that the operator
// keeps in its log. A plan needs them to tell a revision's changes from drift.
func (f *forecast) planRepair(ctx context.Context) []plan.Step {
	if f.Head == nil || f.State.Phase.Before(progress.Starting) {
		return nil
	}
	steps := f.session.Survey(ctx, f.Head, f.Head.Objects, plan.Repair, f.log)
	for _, step := range steps {
		record := &store.Record{Object: store.Object(step.Manifest.ObjectRef), Sent: step.Sent, Revision: f.Head.Number}
		if step.Live != nil && step.Problem == nil && step.Outcome.Type != store.Adopted {
			record.UID = step.Live.UID
		}
		for _, note := range step.Notes {
			if note.Memo.Record != nil {
				record = note.Memo.Record
			}
		}
		f.log = f.log.Fold(store.Event{Type: store.Verified, Memo: store.Memo{Record: record}})
	}
	return steps
}

// check dry-runs a revision, except for the objects that need another addon's new CRD or namespace.
func (f *forecast) check(ctx context.Context, rev *rollout.Revision, coming []*rollout.Revision) *apply.Review {
	var later []plan.Step
	now := *rev
	now.Objects = slices.DeleteFunc(slices.Clone(rev.Objects), func(m object.Manifest) bool {
		waits := slices.ContainsFunc(coming, func(other *rollout.Revision) bool { return other != rev && f.session.Brings(other, m.ID) })
		if waits {
			later = append(later, plan.Step{Action: plan.Create, Manifest: m})
		}
		return waits
	})
	review := f.session.Check(ctx, &now, f.log, apply.CheckOptions{HooksToRun: true})
	if review.Recheck {
		f.Notes = append(f.Notes, "The server currently refuses an object. If it still does after the pre-hooks, the revision fails.")
	}
	for _, unjudged := range review.Unjudged {
		f.Notes = append(f.Notes, "It is not known whether the new pods would be admitted. In a dry run, addonctl "+unjudged.Message)
	}
	review.Revision = rev
	review.Steps = append(review.Steps, later...)
	return review
}

func (f *forecast) addNamespace(rev *rollout.Revision) {
	if ref := object.Core("Namespace", "", rev.Release.Namespace).ObjectRef; !rev.Has(ref) && !f.session.Cache.HasNamespace(ref.Name) {
		f.Objects = append(f.Objects, Object{Action: Create, Object: ref})
	}
}

// addHooks lists the runs that a revision in this phase has still to finish.
func (f *forecast) addHooks(rev *rollout.Revision, phase progress.Phase) {
	if f.next == nil && f.State.Failure != nil {
		return
	}
	for _, when := range []progress.Phase{progress.PreHooks, progress.PostHooks} {
		if when.Before(phase) {
			continue
		}
		for _, h := range rev.HooksFor(rev.HookEvent(when)) {
			f.Hooks = append(f.Hooks, Hook{Event: string(rev.HookEvent(when)), Object: h.ObjectRef})
		}
	}
}

func (f *forecast) addLeftovers(ctx context.Context, rev *rollout.Revision) error {
	for _, leftover := range slices.Backward(rev.Leftovers) {
		live, err := f.session.ShouldPrune(ctx, leftover, rev.Objects)
		switch {
		case err != nil:
			return err
		case live == nil:
			f.Objects = append(f.Objects, orphan(leftover.ObjectRef))
		case !live.Deleting:
			cause, err := f.whyEarly(ctx, rev, live)
			if err != nil {
				return err
			}
			f.Objects = append(f.Objects, Object{Action: Prune, Object: leftover.ObjectRef, Cause: cause, Restarts: pods(live)})
			f.pruned = append(f.pruned, object.Manifest{ID: live.ID, JSON: live.JSON})
		}
	}
	return nil
}
