package rollout

import (
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store/progress"
)

// Each command embeds returns, with the type of its result. No command waits in place: its Obstacle says what it is waiting for.

// Source says what a new revision is made from.
type Source int

const (
	// FromSpec renders the spec.
	FromSpec Source = iota
	// FromFailed copies the revision that failed or was rolled back, generated values and all, if it has the spec's inputs.
	FromFailed
	// FromHold renders the spec with the inputs that a rollback undid still undone.
	FromHold
	// FromServer renders the newest revision's inputs for the server as it is now.
	FromServer
	// FromPolicy makes no revision. It verifies the newest one's chart against chart.verify, which has changed since.
	FromPolicy
)

// ReadsSpec reports whether a draft from this source is made because the spec asks for something else than the newest revision has.
func (s Source) ReadsSpec() bool { return s != FromServer && s != FromPolicy }

// The commands that make a revision.
type (
	// CreateNamespace makes spec.namespace.
	CreateNamespace struct{ returns[Obstacle] }
	// Build makes a draft in the background.
	Build struct {
		returns[Built]
		Source Source
		// Again asks for another try at a draft that had a problem. Otherwise that problem is remembered.
		Again bool
		// Early is set for a draft that is never started, since the addon has to wait. It shows faults in the spec.
		Early bool
		// ToAdopt is set for an early draft that is made only to show other Addons what this one will adopt.
		ToAdopt bool
	}
	// Start dry-runs the draft, and stores it as the newest revision. With Lenient, a dry run that cannot be made does not stop it.
	// A critical draft waits ForTurn instead, unless it is Cleared: it has the turn, or a Waiver.
	Start struct {
		returns[Obstacle]
		Lenient, Cleared bool
		Waiver           Waiver
	}
	// RollBack stores a revision that restores an earlier one, on request or because the newest has failed.
	RollBack struct {
		returns[Obstacle]
		To        int64
		Requested bool
		// Lenient goes on though a request to withdraw a canary gets no answer.
		Lenient bool
	}
)

// Built is the result of Build.
type Built struct {
	Obstacle

	// SpareDeleted is set for a while once someone has deleted an object that the draft could not change.
	SpareDeleted bool
	// Unneeded is set if the draft turns out to be the newest revision again.
	Unneeded bool
	// Critical is set once a dry run has shown that the draft has to wait for its turn.
	Critical bool
	// Signature is what a build FromPolicy has found.
	Signature v1.Signature
	// Changes lists the objects that the draft changes or drops, if any is suspended.
	Changes []v1.ObjectRef
}

// The commands about hooks.
type (
	// RunHook waits for a hook of the newest revision to succeed. It creates the hook, unless OnlyWatch is set.
	RunHook struct {
		returns[HookRun]
		Event     HookEvent
		Index     int
		OnlyWatch bool
	}
	// CleanHooks applies the delete policies and TTLs of an event's hooks.
	CleanHooks struct {
		returns[Obstacle]
		Event HookEvent
	}
	// FindRunningHook waits for any hook that is still running or being stopped, of the newest revision or from before it.
	FindRunningHook struct {
		returns[RunningHook]
		OnlyEarlier bool
	}
	// StopHook deletes a running hook, and waits for its pods to go.
	StopHook struct {
		returns[Obstacle]
		Hook object.ID
	}
)

// HookRun is the result of RunHook.
type HookRun struct {
	Obstacle

	// NamespaceGone is set if a delete hook has nowhere to run.
	NamespaceGone bool
}

// RunningHook is the result of FindRunningHook.
type RunningHook struct {
	Obstacle

	// Since is when the hook that is waited for was started or stopped.
	Since time.Time
}

// The commands about a revision's objects.
type (
	// Prepare makes what pre-hooks may need, as Helm does: the namespace, and the crds folder's missing CRDs.
	Prepare struct{ returns[Obstacle] }
	// Recheck dry-runs the newest revision again, now that its pre-hooks have run.
	Recheck struct{ returns[Obstacle] }
	// ApplyObjects applies the newest revision. With Lenient, an object that the server cannot be asked about holds up no other.
	// HoldBack leaves out what waits for the canaries.
	ApplyObjects struct {
		returns[Converged]
		Lenient, HoldBack bool
	}
	// Repair undoes drift from a revision that has been applied. SpareEdits leaves the objects that were edited while suspended,
	// since the deferred spec may have the same edits. SpareDeleted leaves those that are gone.
	Repair struct {
		returns[Converged]
		Revision     int64
		SpareEdits   bool
		SpareDeleted bool
	}
	// EndSuspension removes the annotations of a suspension whose time has come.
	EndSuspension struct{ returns[Obstacle] }
	// ReportEdits logs how a suspended addon's objects differ from a revision, and writes nothing.
	ReportEdits struct {
		returns[[]suspension.Edit]
		Revision int64
	}
	// Explain starts to watch a workload's pods, and says from them why it is not healthy.
	Explain struct {
		returns[string]
		Workload object.ID
	}
	// ReadWorkloads returns the health of a revision's workloads.
	ReadWorkloads struct {
		returns[WorkloadList]
		Revision int64
	}
	// Confirm reads an object from the server, and waits if the cache was wrong about its health.
	Confirm struct {
		returns[Confirmation]
		Object object.ID
	}
	// ExpireJobs gives finished Jobs their TTL.
	ExpireJobs struct{ returns[Obstacle] }
	// AwaitAdopters waits for the other Addons that have spec.adopt to render their specs.
	AwaitAdopters struct{ returns[Obstacle] }
	// Prune deletes what earlier revisions had, and the newest lacks, and the records that are no longer needed. With SpareLeftovers, it
	// deletes only those records.
	Prune struct {
		returns[Removal]
		SpareLeftovers bool
	}
)

// Converged is the result of ApplyObjects and of Repair.
type Converged struct {
	Obstacle

	// Edits are those that were left for a suspension.
	Edits []suspension.Edit
}

// WorkloadList is the result of ReadWorkloads.
type WorkloadList struct {
	Obstacle

	Workloads []ObjectHealth
	// Found is set if the revision has what an adoption found, and not a chart's objects.
	Found bool
}

// Confirmation is the result of Confirm.
type Confirmation struct {
	Obstacle

	// Blameless is set if dead nodes hold the object up, and not the revision.
	Blameless bool
}

// The commands about checks and trials.
type (
	// Ask returns a probe's latest answer in a round. IfRight is the interval before it is asked again after a right answer, and IfNot
	// after any other. Zero means never. If Until is set, the asking ends once the answers have not been right for that long.
	Ask struct {
		returns[check.Answer]
		Probe                 check.Probe
		Round                 Round
		IfRight, IfNot, Until time.Duration
	}
	// ListPods starts to watch the pods of the newest revision's workloads, or Only of one, and lists them.
	ListPods struct {
		returns[PodList]
		Only object.ID
	}
	// RunTrial creates the objects of one of the newest revision's trials, and says how far its pod has come.
	RunTrial struct {
		returns[TrialRun]
		Index int
	}
	// KeepTrialOutput saves the output of a container of a trial pod.
	KeepTrialOutput struct {
		returns[Obstacle]
		Index     int
		Container string
	}
	// CleanTrials deletes the objects of earlier revisions' trials, and unless they are Running those of the newest's.
	// It also deletes the copies that canaries have had, unless it is to KeepCopies of the newest's.
	CleanTrials struct {
		returns[Obstacle]
		Running, KeepOutput, KeepCopies bool
	}
)

// Round identifies one run of the checks. No answer carries over from one round to another.
type Round struct {
	Revision int64
	Phase    progress.Phase
	// RollingOut is set while old pods may be among those that answer.
	RollingOut bool
	// Trial is the index of the trial whose pod is asked, in that phase. Request is the latest request to run the checks.
	Trial   int
	Request string
	// ProbePod names the probe that answers one of the cluster's checks, and Node is where that must run, if it matters.
	ProbePod, Node string
}

// PodList is the result of ListPods.
type PodList struct {
	Obstacle

	Pods []*health.Pod
}

// TrialRun is the result of RunTrial.
type TrialRun struct {
	Obstacle
	trial.Progress
}

// The commands of an uninstall.
type (
	// SetFinalizer adds or removes the Addon's finalizer.
	SetFinalizer struct {
		returns[Obstacle]
		Wanted bool
	}
	// CheckCRD finds out whether the Addon CRD is still in use.
	CheckCRD struct{ returns[CRDStatus] }
	// DeleteObjects deletes the addon's objects, and waits for them to go.
	DeleteObjects struct{ returns[Removal] }
	// DeleteRevisions deletes all stored revisions.
	DeleteRevisions struct{ returns[Obstacle] }
)

// CRDStatus is the result of CheckCRD.
type CRDStatus struct {
	Obstacle

	// Going is set if the CRD is being deleted, or is gone.
	Going bool
}
