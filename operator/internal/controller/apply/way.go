package apply

import (
	"context"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/removal"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Leftovers are the objects of earlier revisions that one revision drops.
type Leftovers struct {
	session *Session
	rev     *rollout.Revision
}

// LeftoversOf returns those of a revision.
func (s *Session) LeftoversOf(rev *rollout.Revision) Leftovers {
	return Leftovers{session: s, rev: rev}
}

// WhyInTheWay says why a live leftover has to go before a revision can become healthy, as in "holds host port 53/UDP, which … needs".
// It returns "" for one that can wait for the prune.
func (l Leftovers) WhyInTheWay(ctx context.Context, leftover *object.Live) (string, error) {
	if removal.IsAdmissionRule(leftover.ID) {
		return "could keep the new pods from being admitted", nil
	}
	if !removal.KeepsPods(leftover.ID) {
		return "", nil
	}
	for _, wanter := range l.rev.Objects {
		if !removal.KeepsPods(wanter.ID) {
			continue
		}
		for _, conflict := range l.conflicts(ctx, leftover, wanter) {
			shareable, err := l.isShareable(ctx, conflict)
			if err != nil {
				return "", err
			}
			if !shareable {
				return fmt.Sprintf("holds %s, which %s needs", conflict, wanter), nil
			}
		}
	}
	return "", nil
}

// conflicts leaves out what a workload has already, and is healthy with. Its pods are then on other nodes, or can share it.
func (l Leftovers) conflicts(ctx context.Context, leftover *object.Live, wanter object.Manifest) []removal.Conflict {
	holder := object.Manifest{ID: leftover.ID, JSON: leftover.JSON}
	conflicts := removal.Conflicts(holder, wanter)
	seen := l.session.Look(ctx, wanter.ID)
	if seen.Presence != object.Present || !seen.Object.Health.Healthy() {
		return conflicts
	}
	harmless := removal.Conflicts(holder, object.Manifest{ID: wanter.ID, JSON: seen.Object.JSON})
	return slices.DeleteFunc(conflicts, func(c removal.Conflict) bool { return slices.Contains(harmless, c) })
}

// isShareable is also true of a claim that does not exist, since nothing holds that.
func (l Leftovers) isShareable(ctx context.Context, conflict removal.Conflict) (bool, error) {
	if conflict.Claim.Name == "" {
		return false, nil
	}
	claim, err := l.session.Find(ctx, conflict.Claim, true)
	return claim == nil || removal.IsShareable(claim), err
}

// mayGoEarly lets a rollback delete anything, since nothing may block the way back.
func (l Leftovers) mayGoEarly(leftover *object.Live) bool {
	listed := slices.ContainsFunc(l.session.Addon.Spec.Recreate, func(t v1.Target) bool { return t.Matches(leftover.ObjectRef) })
	return listed || l.rev.Operation == rollout.Rollback || !removal.IsVital(leftover)
}

// live returns those of some kinds that a prune would delete.
func (l Leftovers) live(ctx context.Context, ofKind func(object.ID) bool) (found []*object.Live, err error) {
	for _, leftover := range l.rev.Leftovers {
		if !ofKind(leftover.ID) {
			continue
		}
		live, err := l.session.ShouldPrune(ctx, leftover, l.rev.Objects)
		if err != nil {
			return nil, err
		}
		if live != nil && !live.Deleting {
			found = append(found, live)
		}
	}
	return found, nil
}

// ClearWay deletes the leftovers of some kinds that stand in a revision's way.
func (l Leftovers) ClearWay(ctx context.Context, ofKind func(object.ID) bool) error {
	leftovers, err := l.live(ctx, ofKind)
	if err != nil {
		return err
	}
	var inTheWay []*object.Live
	for _, live := range leftovers {
		why, err := l.WhyInTheWay(ctx, live)
		if err != nil {
			return err
		}
		if why != "" && l.mayGoEarly(live) && !l.session.LeftAlone(live.ObjectRef) {
			inTheWay = append(inTheWay, live)
		}
	}
	cause := fmt.Sprintf("Revision %d does not have it, and it stands in the way of that revision's pods.", l.rev.Number)
	_, err = l.session.remove(ctx, inTheWay, cause)
	return err
}

// checkWay refuses a revision that cannot become healthy without a deletion that the user has to ask for.
func (l Leftovers) checkWay(ctx context.Context) *problem.Problem {
	leftovers, err := l.live(ctx, object.ID.IsDaemonSet)
	if err != nil {
		return problem.Of(err)
	}
	for _, live := range leftovers {
		if l.mayGoEarly(live) {
			continue
		}
		why, err := l.WhyInTheWay(ctx, live)
		if err != nil {
			return problem.Of(err)
		}
		if why != "" {
			return problem.New(problem.Persistent, problem.Refused, "the chart no longer has %s, but that %s. Nodes may depend on it, "+
				"and it would have to stop on all of them at once: list it in spec.recreate to allow that, or keep its name", live, why)
		}
	}
	return nil
}

// includeRefuser reports whether the leftovers have the admission rule that has refused a pod, or that could not be asked about it.
func (l Leftovers) includeRefuser(ctx context.Context, refusal error) bool {
	rules, _ := l.live(ctx, removal.IsAdmissionRule) // Without them, the refusal counts.
	return slices.ContainsFunc(rules, func(rule *object.Live) bool { return removal.Refuses(rule, refusal.Error()) })
}
