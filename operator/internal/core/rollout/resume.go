package rollout

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// Cluster is what the cluster remembers of an addon.
type Cluster struct {
	// Status is the Addon's. For an Addon that was made again without one, it is the checkpoint of the newest revision.
	Status *v1.AddonStatus
	// Newest is the number of the newest stored revision.
	Newest int64
	// Inherited is set if that revision was made for an earlier Addon of this name.
	Inherited bool
}

// Resume is the one rule for a log and a cluster that disagree: the cluster wins. The log may be ahead of the status,
// since it is written first. But the status must be one that this log has seen, and the log's revision must be stored.
// Resume returns the entries that bring the log into line.
func Resume(log store.State, c Cluster, now time.Time) (entries []store.Event) {
	logged := cmp.Or(log.Status, &v1.AddonStatus{})
	isLogged := equality.Semantic.DeepEqual(logged, c.Status)
	seen := isLogged || sameState(c.Status, logged) || sameState(c.Status, log.Progress.Status())
	agree := seen && log.Progress.Revision <= max(c.Newest, c.Status.Revision)
	switch isNew := log.UID == ""; {
	case isNew && c.Inherited:
		entries = append(entries, store.Event{
			Type: store.Gap, Message: "This Addon carries on from the revisions of an earlier one.",
			Cause: "It was restored from a backup, or deleted and made again.",
		})
	case log.Stale: // The log has its Gap already.
	case !agree && !isNew:
		entries = append(entries, store.Event{
			Type: store.Gap, Message: "The cluster and this log disagree, and the cluster wins.",
			Cause: "Another operator has run meanwhile, or the cluster or the log is from a backup.",
		})
	case !agree:
	case c.Status.Conditions == nil, isLogged:
		return nil
	default:
		// The write's answer was lost, or the operator stopped before it was logged.
		memo := store.Memo{StatusChanges: log.StatusChanges(c.Status)}
		return []store.Event{{Type: store.Reported, Message: "Found the status written.", Memo: memo}}
	}
	state := log.Progress
	if !agree {
		state = stateFromCluster(c.Status, log.Progress)
		log.Yields = nil
	}
	recovered := newEntry(store.Recovered, progress.Recovered(state), "Carried on from the Addon's status.").because("The log has a gap.")
	recovered.Memo.Yields = yields(c.Status, log)
	recovered.Memo.Fights = fights(c.Status, log, now)
	recovered.Memo.Status = field.JSON(c.Status)
	entries = append(entries, store.Event(recovered))
	ready := meta.FindStatusCondition(c.Status.Conditions, v1.ConditionReady)
	if ready != nil && ready.Reason == string(Unhealthy) && !state.Unhealthy {
		entries = append(entries, store.Event(newEntry(store.Unhealthy, progress.HealthChanged{Unhealthy: true}, "%s.", ready.Message)))
	}
	return entries
}

// sameState reports whether two statuses say the same about the rollout.
func sameState(a, b *v1.AddonStatus) bool {
	return equality.Semantic.DeepEqual(progress.FromStatus(a).Status(), progress.FromStatus(b).Status())
}

// stateFromCluster reads the state from a status. It keeps what only the log has, and what the next decision will check.
func stateFromCluster(status *v1.AddonStatus, logged progress.State) progress.State {
	s := progress.FromStatus(status)
	s.Unhealthy = logged.Unhealthy
	s.Suspended = logged.Suspended
	s.Answered = logged.Answered
	s.Availability = reportedAvailability(status)
	if s.Revision == logged.Revision {
		s.APIs = logged.APIs
		s.Mirror = logged.Mirror
		s.Served = logged.Served
		s.Neighbours = logged.Neighbours
	}
	if drifted := meta.FindStatusCondition(status.Conditions, v1.ConditionDrifted); drifted != nil && drifted.Reason == problem.RepairFailed {
		s.RepairFailure = drifted.Message
	}
	// The addon may have been resumed while no operator ran.
	s.Pending.Resume = s.Pending.Resume || meta.IsStatusConditionTrue(status.Conditions, v1.ConditionSuspended)
	return s
}

func reportedAvailability(status *v1.AddonStatus) progress.Availability {
	if available := meta.FindStatusCondition(status.Conditions, v1.ConditionAvailable); available != nil {
		if a := (progress.Availability{Reason: available.Reason, Message: available.Message}); a.Serving() || a.Lost() {
			return a
		}
	}
	return progress.Availability{}
}

// Checkpoint returns what a backup of a revision needs from the status, which backup tools drop.
// It returns nil if the revision can simply be applied again, which saves most revisions a write.
func Checkpoint(status *v1.AddonStatus) *v1.AddonStatus {
	listed := len(status.HooksDone) + len(status.Jobs) + len(status.Checks) + len(status.Yielded)
	if listed == 0 && status.Failure == nil && status.Pending == (v1.Pending{}) {
		return nil
	}
	checkpoint := progress.FromStatus(status).Status()
	checkpoint.Yielded = status.Yielded
	checkpoint.Deferred = nil
	checkpoint.Pending.Override = 0 // Generations start again in an Addon that is made anew.
	return checkpoint
}

func yields(status *v1.AddonStatus, log store.State) (all []store.Yield) {
	for _, field := range status.Yielded {
		yield := store.Yield{Object: store.Object(field.Object), Path: field.Path, Unmeasured: true}
		if i := slices.IndexFunc(log.Yields, func(y store.Yield) bool { return y.Object == yield.Object && y.Path == yield.Path }); i >= 0 {
			yield = log.Yields[i]
		}
		yield.To = field.To
		yield.Reason = field.Reason
		all = append(all, yield)
	}
	return all
}

func fights(status *v1.AddonStatus, log store.State, now time.Time) (all []store.Fight) {
	for _, field := range status.Contested {
		fight := store.Fight{Object: store.Object(field.Object), Path: field.Path, Managers: field.Managers, Contested: true, Last: now, Waiting: now}
		fight.Candidates = field.Candidates
		same := func(f store.Fight) bool { return f.Contested && f.Object == fight.Object && f.Path == fight.Path }
		if i := slices.IndexFunc(log.Fights, same); i >= 0 {
			fight = log.Fights[i]
		}
		all = append(all, fight)
	}
	// A status has no fight that is still being counted.
	for _, fight := range log.Fights {
		if !fight.Contested && !slices.ContainsFunc(all, func(f store.Fight) bool { return f.Object == fight.Object && f.Path == fight.Path }) {
			all = append(all, fight)
		}
	}
	return all
}
