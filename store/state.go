package store

import (
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store/progress"
)

// State is what the controller remembers of one addon. It is a value: Fold never changes
// one in place, so a State can be kept and read without a lock.
type State struct {
	UID string `json:"uid,omitempty"`
	// Stale is set by a Gap, until the addon's status has been read back in.
	Stale bool `json:"stale,omitempty"`
	// Progress is the state of its rollout.
	Progress progress.State `json:"rollout,omitzero"`
	// Unconfirmed is when Ballast began writes whose outcomes may not all be in the log.
	Unconfirmed time.Time `json:"unconfirmed,omitzero"`
	// Records is sorted by object.
	Records []Record `json:"records,omitempty"`
	Yields  []Yield  `json:"yields,omitempty"`
	Fights  []Fight  `json:"fights,omitempty"`
	// Observations are what history last said of objects' pods, and of what others have added to them.
	Observations []Observation `json:"observations,omitempty"`
	// Spec is what a change of the Addon's spec is measured against.
	Spec LoggedSpec `json:"spec,omitzero"`
	// Status is the Addon's as it was last written, or nil.
	Status *v1.AddonStatus `json:"status,omitempty"`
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

// Fight counts how often Ballast has put one field back, or names other writers that keep setting it back and forth.
type Fight struct {
	Object   Object   `json:"object"`
	Path     string   `json:"path"`
	Managers []string `json:"managers,omitempty"`
	// Candidates are the workloads that may be behind them.
	Candidates []v1.Candidate `json:"candidates,omitempty"`
	// Rounds counts the repairs, of which the latest was at Last.
	Rounds int       `json:"rounds,omitempty"`
	Last   time.Time `json:"last,omitzero"`
	// Contested is set while the field is left to the rival. Tries counts the repairs since then.
	Contested bool `json:"contested,omitempty"`
	Tries     int  `json:"tries,omitempty"`
	// Waiting is when the wait for the next try began; zero means that it is due.
	Waiting time.Time `json:"waiting,omitzero"`
}

// BetweenOthers reports whether Ballast is no side of the fight.
func (f Fight) BetweenOthers() bool { return len(f.Managers) > 1 }
