package store

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store/progress"
)

// In format 1, an entry about a rollout holds a copy of its whole state, and no event. Such entries and snapshots stay on the disk as
// they were written, and are converted as they are folded. So opening an old log rewrites nothing, and cannot be interrupted halfway.

// format1Progress is that copy. It lacks whether the addon is unhealthy or suspended, which the types of the entries say.
type format1Progress struct {
	Revision       int64            `json:"revision,omitempty"`
	Phase          progress.Phase   `json:"phase,omitempty"`
	HooksDone      []string         `json:"hooksDone,omitempty"`
	Jobs           []v1.JobStatus   `json:"jobs,omitempty"`
	Checks         []v1.CheckStatus `json:"checks,omitempty"`
	FailureReason  string           `json:"failureReason,omitempty"`
	FailureMessage string           `json:"failureMessage,omitempty"`
	Healthy        *int64           `json:"healthy,omitempty"`
	Cluster        string           `json:"cluster,omitempty"`
	Mirror         string           `json:"mirror,omitempty"`
	Signer         string           `json:"signer,omitempty"`
	Policy         string           `json:"policy,omitempty"`
	Retry          string           `json:"retry,omitempty"`
	Rollback       string           `json:"rollback,omitempty"`
	CheckRequest   string           `json:"checkRequest,omitempty"`
	Freeze         string           `json:"freeze,omitempty"`
	SuspendUntil   string           `json:"suspendUntil,omitempty"`
	SuspendObjects string           `json:"suspendObjects,omitempty"`
	DeferredBy     v1.DeferredBy    `json:"deferredBy,omitempty"`
	DeferredUntil  time.Time        `json:"deferredUntil,omitzero"`
	WarnedOf       time.Time        `json:"warnedOf,omitzero"`
	Override       int64            `json:"override,omitempty"`
	PendingRetry   v1.Retry         `json:"pendingRetry,omitempty"`
	Resuming       bool             `json:"resuming,omitempty"`
	RepairFailure  string           `json:"repairFailure,omitempty"`
}

func (p format1Progress) convert(unhealthy, suspended bool) progress.State {
	s := progress.State{
		Revision: p.Revision, Phase: p.Phase, HooksDone: p.HooksDone, Jobs: p.Jobs, Checks: p.Checks, Healthy: p.Healthy,
		Signature: v1.Signature{Signer: p.Signer, Policy: p.Policy},
		Acknowledged: v1.Requests{
			Retry: p.Retry, Rollback: p.Rollback, Check: p.CheckRequest,
			Freeze: p.Freeze, SuspendUntil: p.SuspendUntil, SuspendObjects: p.SuspendObjects,
		},
		Pending:       v1.Pending{Retry: p.PendingRetry, Resume: p.Resuming, Override: p.Override},
		RepairFailure: p.RepairFailure, Unhealthy: unhealthy, Suspended: suspended, WarnedOf: p.WarnedOf, APIs: p.Cluster, Mirror: p.Mirror,
	}
	if p.FailureReason != "" {
		s.Failure = &v1.Failure{Reason: p.FailureReason, Message: p.FailureMessage}
	}
	if p.DeferredBy != "" {
		s.Deferred = &v1.Deferral{By: p.DeferredBy}
		if !p.DeferredUntil.IsZero() {
			s.Deferred.Until = &metav1.Time{Time: p.DeferredUntil}
		}
	}
	return s
}

// foldFormat1 returns the state of a rollout after an entry that holds no event of one.
func foldFormat1(s progress.State, e Event) progress.State {
	if e.Memo.Format1 != nil {
		s = e.Memo.Format1.convert(s.Unhealthy, s.Suspended)
	}
	switch e.Type {
	case Healthy, Unhealthy:
		s.Unhealthy = e.Type == Unhealthy
	case Suspended, Resumed:
		if e.Object == (Object{}) {
			s.Suspended = e.Type == Suspended
		}
	}
	return s
}

// UnmarshalJSON reads an addon's part of a snapshot, in either format.
func (s *State) UnmarshalJSON(data []byte) error {
	type format2 State
	var both struct {
		format2

		Format1   format1Progress `json:"progress"`
		Unhealthy bool            `json:"unhealthy"`
		Suspended bool            `json:"suspended"`
		Rollout   *progress.State `json:"rollout"`
	}
	if err := json.Unmarshal(data, &both); err != nil {
		return err
	}
	*s = State(both.format2)
	if both.Rollout != nil {
		s.Progress = *both.Rollout
	} else {
		s.Progress = both.Format1.convert(both.Unhealthy, both.Suspended)
	}
	return nil
}
