// Package plan decides what to do about each object, from what should be, what is and what is
// remembered. It does no I/O. Where it lacks a fact it asks,
// with a Read or a DryRun step, and is called again with the answer.
package plan

import (
	"fmt"
	"strings"
	"sync"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// Mode says why a plan is wanted.
type Mode int

const (
	// Repair keeps a revision that has been applied.
	Repair Mode = iota
	// Roll applies a revision.
	Roll
	// Check is Roll before the revision starts: even what is new is dry-run.
	Check
	// QuickCheck is Check, but makes no dry run of what will be written ahead of the rest.
	QuickCheck
	// Relabel is Roll for only the objects whose version labels alone change. It makes no dry run.
	Relabel
)

// Desired is a revision's objects, and the Addon's rules for them.
type Desired struct {
	Addon    string
	Revision int64
	Mode     Mode
	Objects  []object.Manifest
	Mask     mask.Masker
	Ignore   []ownership.Rule
	Spec     *v1.AddonSpec
	// Finished lists the Jobs that have finished and that a TTL would remove. One that has to change is made again.
	Finished []v1.ObjectRef
	// Rerun has the UIDs of failed Jobs that are to be made again.
	Rerun []string
	// Install is set while an addon's first revision is applied, when an object without its label cannot be its own.
	Install bool
	// Inherited is set if the revision was made for an earlier Addon of this name.
	Inherited bool
	// AfterHooks is set if the revision has pre-hooks, which may edit or delete its objects. Applying it undoes that.
	AfterHooks bool
	// Suspended, if set, picks the objects that are not to be written for now. Their edits are only reported, as under spec.drift.
	Suspended func(v1.ObjectRef) bool
	// Rollback is set if the revision restores an earlier one.
	Rollback bool
	// Previous, if set, returns an object's manifest in the revision that this one replaces, or nil. It is asked only when that matters.
	Previous func(v1.ObjectRef) field.Tree
	// Migration is set if the objects come from the old operator.
	Migration bool
}

// Holding says whether an object that has another Addon's label is still that Addon's.
type Holding int

const (
	// NotHeld is of an Addon that has gone, or has dropped it.
	NotHeld Holding = iota
	// HeldWhileChanging may be dropped by a change that is under way.
	HeldWhileChanging
	// Held stays the other Addon's until that is edited.
	Held
)

// Others answers questions about the other Addons.
type Others interface {
	Holding(addon string, ref v1.ObjectRef) Holding
	// Copies has, by the Addon's name, the manifests of an object in those that have it too, or are about to.
	Copies(id object.ID) map[string]object.Manifest
	// IsRendering reports whether an Addon has yet to show what it is about to have, as just after a restart.
	IsRendering(addon string) bool
}

// Cluster is what is known of the cluster.
type Cluster struct {
	Objects map[v1.ObjectRef]*Observed
	// Autoscalers are those in the render and in the cluster. AutoscalersUnknown is set if the latter cannot be read.
	Autoscalers        []ownership.Autoscaler
	AutoscalersUnknown bool
	Others             Others
}

// Observed is what is known of one object.
type Observed struct {
	object.Observation

	// Schema changes whenever the server may have learned new fields of the object's kind.
	Schema string
	// Problem is why a Read or a DryRun went unanswered.
	Problem *problem.Problem
	// HoldersRead is set once ReadHolders is answered. GoneHolders is the answer: those that no longer exist.
	HoldersRead bool
	GoneHolders []v1.ObjectRef
	// DryRuns holds the dry runs against this very resourceVersion, by Step.Sent.
	DryRuns map[string]DryRunResult
}

// DryRunResult is the answer to a DryRun.
type DryRunResult struct {
	// Applied is what the apply would leave, unless it is refused.
	Applied *object.Live
	Refusal *problem.Problem
	// Causes lists the fields that a refusal named, as the server spells them.
	Causes []string
	// Replaced is what replacing the whole object would leave. After a refusal, it shows
	// that the fault lies in fields that the apply leaves standing.
	Replaced *object.Live
	// Immutable is set if only a new object could be what is wanted.
	Immutable bool
	// Unknown lists the fields that had to be left out, since the server does not know them.
	Unknown []string
}

// Action is what a step does.
type Action int

const (
	// None leaves the object as it is.
	None Action = iota
	// Read asks for the object.
	Read
	// ReadHolders asks whether the HelmRelease or the Kustomization that the object's labels name still exists.
	ReadHolders
	// DryRun asks for a dry run of Body.
	DryRun
	// Wait leaves the object for later, because of Problem or until Wake.
	Wait
	// Create makes the object, unless someone else was first.
	Create
	// Update applies Body, after Unblock and Claim.
	Update
	// Replace deletes the object, so that a later plan creates it.
	Replace
)

// Asks reports whether the step wants a fact.
func (a Action) Asks() bool { return a == Read || a == ReadHolders || a == DryRun }

// Writes reports whether the step changes the cluster.
func (a Action) Writes() bool { return a >= Create }

// Step is the decision about one object.
type Step struct {
	Action   Action
	Manifest object.Manifest
	// Live is the object that the decision was made on, if there is one.
	Live *object.Live
	// Body decodes a fresh copy of what to send. A chart's objects would take a lot of memory if all were held as trees.
	Body func() field.Tree
	// Sent is the digest to record for Body.
	Sent string
	// Unknown lists the fields of Body that the server is known to lack, at that version of the kind's Schema.
	Unknown []string
	Schema  string
	Unblock []Replacement
	Claim   ownership.Claim
	// OnlyLabels is set on an Update that changes nothing but version labels, and has had no dry run.
	OnlyLabels bool
	// Immutable is set if only a new object could be what is wanted.
	Immutable bool
	// KeepsPods is set on a Replace whose new workload can take over the old one's pods.
	KeepsPods bool
	// Notes are events to append: at once, or with Outcome when a write succeeds.
	Notes   []store.Event
	Outcome store.Event
	// Wake is when time alone will change the decision.
	Wake    time.Time
	Problem *problem.Problem
	// Suspended is set if the step waits because its object is.
	Suspended bool
}

// For returns one step for each desired object, in their order.
func For(desired Desired, cluster Cluster, state store.State, now time.Time) []Step {
	steps := make([]Step, len(desired.Objects))
	for i, manifest := range desired.Objects {
		p := planner{
			desired: &desired, cluster: &cluster, state: &state, now: now,
			manifest: manifest, key: store.Object(manifest.ObjectRef), seen: cluster.Objects[manifest.ObjectRef],
		}
		p.rendered = sync.OnceValue(manifest.Tree)
		p.live = sync.OnceValue(func() field.Tree { return p.seen.Object.Tree() })
		p.previous = sync.OnceValue(p.readPrevious)
		steps[i] = p.plan()
	}
	return steps
}

// Cause is that of the step's outcome, with a warning of the fields that are left out.
func (s Step) Cause() string {
	const listed = 10
	if s.Unknown == nil {
		return s.Outcome.Cause
	}
	fields := strings.Join(s.Unknown[:min(len(s.Unknown), listed)], ", ")
	return strings.TrimSpace(fmt.Sprintf("%s Fields that the server does not know are left out: %s.", s.Outcome.Cause, fields))
}

// Remember returns the record of an object that is as a revision's step wants it.
func Remember(masker mask.Masker, revision int64, step Step, live *object.Live) *store.Record {
	record := &store.Record{
		Object: store.Object(live.ObjectRef), UID: live.UID, Sent: step.Sent, Seen: masker.Digest(live.Fingerprint[:]), Revision: revision,
	}
	if step.Unknown != nil {
		record.Schema = step.Schema
	}
	return record
}
