package rollout

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// An object moves between Addons when one drops it and another, with spec.adopt, takes it. So nothing is pruned or uninstalled
// until every such Addon has rendered its spec, and each renders its spec even while it may not start a revision.

// prune deletes the leftovers. It first waits for other Addons that were edited at the same time. If one of them cannot render, the
// revision completes all the same, and pruneLate deletes the leftovers once it can.
func (d *decider) prune() Obstacle {
	if leftover, found := d.suspendedLeftover(); found {
		return Obstacle{Wait: WaitForSuspended(leftover.ID)}
	}
	if !slices.ContainsFunc(d.Head.Leftovers, func(l Leftover) bool { return !l.Keep }) {
		return d.do(Prune{}).Obstacle
	}
	if d.before(d.Spec.Since.Add(applyTogether)) {
		return waitFor(ForAdopters)
	}
	o, overdue := d.awaitAdopters(tolerance)
	if !o.None() && !overdue {
		return o
	}
	if overdue && !d.state.Pending.Prune {
		d.emit(PrunePostponed{Adopter: o.Wait.Detail})
	}
	return d.do(Prune{SpareLeftovers: d.state.Pending.Prune}).Obstacle
}

// pruneLate does a prune that was postponed. That may be days later, so it keeps to windows and freezes. It leaves the leftovers to the
// next revision if there is to be one, which may want them back.
func (d *decider) pruneLate() Obstacle {
	if !d.state.Pending.Prune || d.specChanged() || d.Spec.Problem != nil {
		return Obstacle{}
	}
	if _, found := d.suspendedLeftover(); found {
		return Obstacle{}
	}
	if closed := Deferral(d.Addon, d.Spec.Windows, false, d.Now); closed != nil {
		if closed.Until != nil {
			d.out.WakeAt(closed.Until.Time)
		}
		return Obstacle{}
	}
	if !d.do(AwaitAdopters{}).None() {
		d.out.WakeAt(d.Now.Add(LongRetry))
		return Obstacle{}
	}
	o := d.do(Prune{}).Obstacle
	if o.None() {
		d.emit(PruneFinished{})
	}
	return o
}

func (d *decider) suspendedLeftover() (leftover Leftover, found bool) {
	for _, leftover := range d.Head.Leftovers {
		if d.suspendedObjects.Has(leftover.ObjectRef) {
			return leftover, true
		}
	}
	return Leftover{}, false
}

// awaitAdopters also reports whether the wait has lasted longer than patience. No watch tells of a render, so it polls, ever more slowly.
func (d *decider) awaitAdopters(patience time.Duration) (o Obstacle, overdue bool) {
	o = d.do(AwaitAdopters{}).Obstacle
	if o.None() {
		d.out.Timers.adopters = stopwatch{}
	}
	if o.Wait.Reason != ForAdopters {
		return o, false
	}
	since := d.out.Timers.adopters.start(d.state.Revision, d.Now)
	interval := max(ShortRetry, d.Now.Sub(since)/4)
	d.out.WakeAt(d.Now.Add(min(interval, LongRetry)))
	return o, !d.before(since.Add(patience))
}

// draftToAdopt renders the spec of an Addon with spec.adopt, if nothing else in this decision has.
func (d *decider) draftToAdopt() {
	if !d.Addon.Spec.Adopt || d.drafted || d.Addon.DeletionTimestamp != nil || d.Spec.Problem != nil {
		return
	}
	source, wanted := d.source()
	if !wanted || !source.ReadsSpec() {
		return
	}
	backoff := d.Timers.adoption
	built := d.do(Build{Source: source, Early: true, Again: backoff.isDue(d.Now)})
	if built.Wait.Reason != ForRender {
		backoff = backoff.After(built.Problem, d.Addon.Name, d.Now)
		d.out.WakeAt(backoff.Due)
	}
	d.out.Timers.adoption = backoff
}

// noteDropped adds to Leftovers the objects that only the earlier revision has.
func (r *Revision) noteDropped(earlier *Revision) {
	r.Adopted = slices.Clone(earlier.Adopted)
	for _, manifest := range earlier.Objects {
		if r.Has(manifest.ObjectRef) {
			continue
		}
		if r.Operation != Rollback {
			r.Adopted = slices.DeleteFunc(r.Adopted, func(ref v1.ObjectRef) bool { return ref == manifest.ObjectRef })
		}
		keep := manifest.Kept() || slices.Contains(r.Adopted, manifest.ObjectRef)
		r.Leftovers = append(r.Leftovers, Leftover{ID: manifest.ID, Keep: keep})
	}
}
