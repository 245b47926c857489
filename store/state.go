package store

import (
	"encoding/json"
	"time"
)

// State is what the controller remembers of one addon. It is a value: Fold never changes
// one in place, so a State can be kept and read without a lock.
type State struct {
	UID string `json:"uid,omitempty"`
	// Stale is set by a Gap, until the addon's status has been read back in.
	Stale    bool     `json:"stale,omitempty"`
	Progress Progress `json:"progress,omitzero"`
	// Unconfirmed is when Ballast began writes whose outcomes may not all be in the log.
	Unconfirmed time.Time `json:"unconfirmed,omitzero"`
	// Records is sorted by object.
	Records []Record `json:"records,omitempty"`
	Yields  []Yield  `json:"yields,omitempty"`
	Fights  []Fight  `json:"fights,omitempty"`
	// Observations are what history last said of objects' pods, and of what others have added to them.
	Observations []Observation `json:"observations,omitempty"`
	// Unhealthy and Suspended follow the latest events of those types, and of Healthy and Resumed.
	Unhealthy bool            `json:"unhealthy,omitempty"`
	Suspended bool            `json:"suspended,omitempty"`
	Status    json.RawMessage `json:"status,omitempty"`
}

// Progress is how far the newest revision has come.
type Progress struct {
	Revision  int64    `json:"revision,omitempty"`
	Phase     string   `json:"phase,omitempty"`
	HooksDone []string `json:"hooksDone,omitempty"`
	// Jobs lists the revision's Jobs with a TTL that have finished.
	Jobs []Job `json:"jobs,omitempty"`
	// Checks has the verdicts of the revision's checks and trials.
	Checks []Check `json:"checks,omitempty"`
	// FailureReason and FailureMessage are set once the revision has failed.
	FailureReason  string `json:"failureReason,omitempty"`
	FailureMessage string `json:"failureMessage,omitempty"`
	// Healthy is the last revision that became healthy.
	Healthy *int64 `json:"healthy,omitempty"`
	// Cluster is a digest of the server version and APIs that the revision was last checked against.
	Cluster string `json:"cluster,omitempty"`
	// Mirror is another repository that was found to have the revision's chart.
	Mirror string `json:"mirror,omitempty"`
	// Signer and Policy are the Addon's status.signature.
	Signer string `json:"signer,omitempty"`
	Policy string `json:"policy,omitempty"`
	// Retry, Rollback and CheckRequest are the last requests that were acted on.
	Retry        string `json:"retry,omitempty"`
	Rollback     string `json:"rollback,omitempty"`
	CheckRequest string `json:"checkRequest,omitempty"`
	// Freeze, SuspendUntil and SuspendObjects are the values of those requests that hold.
	Freeze         string `json:"freeze,omitempty"`
	SuspendUntil   string `json:"suspendUntil,omitempty"`
	SuspendObjects string `json:"suspendObjects,omitempty"`
	// DeferredBy and DeferredUntil are the Addon's status.deferred.
	DeferredBy    string    `json:"deferredBy,omitempty"`
	DeferredUntil time.Time `json:"deferredUntil,omitzero"`
	// WarnedOf is the last end of a suspension that was announced.
	WarnedOf time.Time `json:"warnedOf,omitzero"`
	// PendingRetry, PendingPrune, Resuming and Override are the Addon's status.pending.
	Override     int64  `json:"override,omitempty"`
	PendingRetry string `json:"pendingRetry,omitempty"`
	PendingPrune bool   `json:"pendingPrune,omitempty"`
	Resuming     bool   `json:"resuming,omitempty"`
	// RepairFailure says why repairs keep failing, if they do.
	RepairFailure string `json:"repairFailure,omitempty"`
}

// Job is the outcome of a Job.
type Job struct {
	Object Object `json:"object"`
	Failed bool   `json:"failed,omitempty"`
}

// Check is an entry of the Addon's status.checks.
type Check struct {
	Name     string `json:"name"`
	Target   string `json:"target,omitempty"`
	Digest   string `json:"digest,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	Optional bool   `json:"optional,omitempty"`
	Verdict  string `json:"verdict,omitempty"`
	Message  string `json:"message,omitempty"`
	Baseline string `json:"baseline,omitempty"`
}

// Record is what was last seen of one managed object. Its digests are keyed.
type Record struct {
	Object Object `json:"object"`
	UID    string `json:"uid,omitempty"`
	// Sent is the digest of what was sent, and Seen of the fields that Ballast owned in the answer.
	Sent string `json:"sent,omitempty"`
	Seen string `json:"seen,omitempty"`
	// Revision is the one that it was sent for. Schema is set if unknown fields were left out, to the version of the schema that lacked them.
	Revision int64  `json:"revision,omitempty"`
	Schema   string `json:"schema,omitempty"`
	// Drift lists the paths that were reported and not repaired, and Reported is a digest of their values.
	Drift    []string `json:"drift,omitempty"`
	Reported string   `json:"reported,omitempty"`
	// Reports counts the edits in a row that were looked at only to report them, the last at ReportedAt.
	Reports    int       `json:"reports,omitempty"`
	ReportedAt time.Time `json:"reportedAt,omitzero"`
	// Repairs holds the times of the latest repairs, oldest first, and Recreated of those that made the object again.
	Repairs   []time.Time `json:"repairs,omitempty"`
	Recreated []time.Time `json:"recreated,omitempty"`
}

// Observation is what was last logged of those parts of an object that Ballast does not manage.
type Observation struct {
	Object Object `json:"object"`
	// Pods is set for a workload.
	Pods *Pods `json:"pods,omitempty"`
	// Additions are the fields that others have set, each with its value in To.
	Additions []Change `json:"additions,omitempty"`
}

// Pods counts a workload's pods.
type Pods struct {
	Ready   int64 `json:"ready"`
	Desired int64 `json:"desired"`
	// Lowest is the fewest that were ready since the count before.
	Lowest int64 `json:"lowest"`
	// Short is set from a loss of ready pods until all are ready again.
	Short bool `json:"short,omitempty"`
}

// Yield is a field that is left to someone else.
type Yield struct {
	Object Object `json:"object"`
	Path   string `json:"path"`
	To     string `json:"to"`
	Reason string `json:"reason"`
	// Last is the field's latest logged change, made at Moved, in the object's Generation.
	Last       Change    `json:"last,omitzero"`
	Moved      time.Time `json:"moved,omitzero"`
	Generation int64     `json:"generation,omitempty"`
	// Unmeasured is set after a Gap, until the field's value has been noted again.
	Unmeasured bool `json:"unmeasured,omitempty"`
}

// Fight counts how often one field has been put back, by Ballast or between two other writers.
type Fight struct {
	Object   Object   `json:"object"`
	Path     string   `json:"path"`
	Managers []string `json:"managers,omitempty"`
	// Rounds counts the repairs or reversals, of which the latest was at Last.
	Rounds int       `json:"rounds,omitempty"`
	Last   time.Time `json:"last,omitzero"`
	// Contested is set while the field is left to the rival. Tries counts the repairs since then.
	Contested bool `json:"contested,omitempty"`
	Tries     int  `json:"tries,omitempty"`
	// Waiting is when the wait for the next try began; zero means that it is due.
	Waiting time.Time `json:"waiting,omitzero"`
}
