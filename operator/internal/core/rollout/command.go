package rollout

import (
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/core/trial"
)

// Command is something for the controller to do or to find out. None of them waits: its Result says what it is waiting for.
type Command interface{ isCommand() }

type command struct{}

func (command) isCommand() {}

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
	// CheckDependencies waits for the Addons in spec.dependsOn to be Ready.
	CheckDependencies struct{ command }
	// CreateNamespace makes spec.namespace.
	CreateNamespace struct{ command }
	// Build makes a draft in the background. The problem with a draft is remembered, and Again asks for another try.
	// An Early draft is never started, since the addon has to wait or is suspended. It shows faults in the spec,
	// and shows other Addons what this one will adopt.
	Build struct {
		command
		Source       Source
		Again, Early bool
	}
	// Start dry-runs the draft, and stores it as the newest revision. With Lenient, a dry run that cannot be made does not stop it.
	Start struct {
		command
		Lenient bool
	}
	// RollBack stores a revision that restores an earlier one, on request or because the newest has failed.
	RollBack struct {
		command
		To        int64
		Requested bool
	}
)

// The commands about hooks.
type (
	// RunHook waits for a hook of the newest revision to succeed. It creates the hook, unless OnlyWatch is set.
	RunHook struct {
		command
		Event     HookEvent
		Index     int
		OnlyWatch bool
	}
	// CleanHooks applies the delete policies and TTLs of an event's hooks.
	CleanHooks struct {
		command
		Event HookEvent
	}
	// FindRunningHook waits for any hook that is still running or being stopped, of the newest revision or from before it.
	FindRunningHook struct {
		command
		OnlyEarlier bool
	}
	// StopHook deletes a running hook, and waits for its pods to go.
	StopHook struct {
		command
		Hook object.ID
	}
)

// The commands about a revision's objects.
type (
	// Prepare makes what pre-hooks may need, as Helm does: the namespace, and the crds folder's missing CRDs.
	Prepare struct{ command }
	// Recheck dry-runs the newest revision again, now that its pre-hooks have run.
	Recheck struct{ command }
	// ApplyObjects applies the newest revision. With Lenient, an object that the server cannot be asked about holds up no other.
	ApplyObjects struct {
		command
		Lenient bool
	}
	// Repair undoes drift from a revision that has been applied. SpareEdits leaves the objects that were edited while suspended,
	// since the deferred spec may have the same edits.
	Repair struct {
		command
		Revision   int64
		SpareEdits bool
	}
	// EndSuspension removes the annotations of a suspension whose time has come.
	EndSuspension struct{ command }
	// ReportEdits logs how a suspended addon's objects differ from a revision, and writes nothing.
	ReportEdits struct {
		command
		Revision int64
	}
	// CheckHealth judges each object of the newest revision.
	CheckHealth struct{ command }
	// Explain finds out from a workload's pods why it is not healthy.
	Explain struct {
		command
		Workload object.ID
	}
	// Confirm reads an object from the server, and waits if the cache was wrong about its health.
	Confirm struct {
		command
		Object object.ID
	}
	// ExpireJobs gives finished Jobs their TTL.
	ExpireJobs struct{ command }
	// AwaitAdopters waits for the other Addons that have spec.adopt to render their specs.
	AwaitAdopters struct{ command }
	// Prune deletes what earlier revisions had, and the newest lacks, and the records that are no longer needed. With SpareLeftovers, it
	// deletes only those records.
	Prune struct {
		command
		SpareLeftovers bool
	}
)

// The commands about checks and trials.
type (
	// Ask returns a probe's latest answer in a round. IfRight is the interval before it is asked again after a right answer, and IfNot
	// after any other. Zero means never.
	Ask struct {
		command
		Probe          check.Probe
		Round          Round
		IfRight, IfNot time.Duration
	}
	// ListPods lists the pods of the newest revision's workloads.
	ListPods struct{ command }
	// RunTrial creates the objects of one of the newest revision's trials, and says how far its pod has come.
	RunTrial struct {
		command
		Index int
	}
	// KeepTrialOutput saves the output of a container of a trial pod.
	KeepTrialOutput struct {
		command
		Index     int
		Container string
	}
	// CleanTrials deletes the objects of earlier revisions' trials, and unless they are Running those of the newest's.
	CleanTrials struct {
		command
		Running, KeepOutput bool
	}
)

// Round identifies one run of the checks. No answer carries over from one round to another.
type Round struct {
	Revision int64
	Phase    Phase
	// Trial is the index of the trial whose pod is asked, in that phase. Request is the latest request to run the checks.
	Trial   int
	Request string
}

// The commands of an uninstall.
type (
	// SetFinalizer adds or removes the Addon's finalizer.
	SetFinalizer struct {
		command
		Wanted bool
	}
	// CheckCRD finds out whether the Addon CRD is still in use, or is being deleted.
	CheckCRD struct{ command }
	// DeleteObjects deletes the addon's objects, and waits for them to go.
	DeleteObjects struct{ command }
	// DeleteRevisions deletes all stored revisions.
	DeleteRevisions struct{ command }
)

// Result is what came of a command. The zero value says that it is done.
type Result struct {
	Obstacle

	// Wake is when to look again, if no watch will tell of a change.
	Wake time.Time
	// Unneeded is set if Build finds that no new revision is needed, RunHook that its namespace is gone, or CheckCRD that the CRD is going.
	Unneeded bool
	// Blameless is set if Confirm finds that dead nodes hold the object up, and not the revision.
	Blameless bool
	// Since is when the hook that FindRunningHook waits for was started or stopped.
	Since time.Time
	// Signature is what a Build from FromPolicy has found.
	Signature v1.Signature
	// Changes lists the objects that Build's draft changes or drops, if any is suspended.
	Changes []v1.ObjectRef
	// Edits are those that Repair and ReportEdits have left for a suspension.
	Edits []suspension.Edit
	// Objects is the answer to CheckHealth, and Cause to Explain.
	Objects []ObjectHealth
	Cause   string
	// Answer is that to Ask, Pods to ListPods, and Trial to RunTrial.
	Answer check.Answer
	Pods   []*health.Pod
	Trial  trial.Progress
}

// ObjectHealth is the health of one object. Its UID is empty if it is missing.
type ObjectHealth struct {
	object.ID
	health.Result

	UID string
	// Unknown is set if it could not be read.
	Unknown      bool
	ScaledToZero bool
}
