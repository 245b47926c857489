package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The condition types. Ready and Available are always present; the others only while they are True.
const (
	// ConditionReady is True when the current spec and sources are live and healthy.
	ConditionReady = "Ready"
	// ConditionAvailable is True while the addon serves, whatever Ready and Stalled say about its spec.
	ConditionAvailable = "Available"
	// ConditionReconciling is True while Ballast is working towards Ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is True when the addon cannot become Ready until something changes.
	ConditionStalled = "Stalled"
	// ConditionContested is True while a field is being fought over.
	ConditionContested = "Contested"
	// ConditionDrifted is True while drift is not repaired: spec.drift is Report, the object is suspended, or the repair keeps failing.
	ConditionDrifted = "Drifted"
	// ConditionSuspended is True once Ballast has stopped writing to the addon's objects.
	ConditionSuspended = "Suspended"
	// ConditionUnverified is True while a check or a trial could not be asked.
	ConditionUnverified = "Unverified"
	// ConditionUnsupported is True while spec.kubernetes has no entry for the cluster's version. The addon is then Stalled too.
	ConditionUnsupported = "Unsupported"
)

// The reasons of the condition Available.
const (
	// ReasonServing is its reason while it is True.
	ReasonServing = "Serving"
	// ReasonNoReadyPods says that a workload which has served, and wants pods, has none that is ready.
	ReasonNoReadyPods = "NoReadyPods"
	// ReasonCheckFailing says that the pods are ready, and fail a check that is not optional.
	ReasonCheckFailing = "CheckFailing"
	// ReasonNotServingYet says that no revision has ever served.
	ReasonNotServingYet = "NotServingYet"
	// ReasonNotWatched is its reason while it is Unknown: during an uninstall, and until the workloads have been read.
	ReasonNotWatched = "NotWatched"
)

// The status has one writer, which replaces it whole. A list of its fields in managedFields would only slow each write to the Addon.
// +structType=atomic

// AddonStatus sums up an addon, and holds what must outlive the event log.
type AddonStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Revision is the newest revision. A rollback is a new revision too.
	Revision int64 `json:"revision,omitempty"`
	// Phase is how far that revision has come: Baseline, Trial, PreHooks, Applying, Canary, Starting, PostHooks, Waiting, Checking, Soaking,
	// Pruning, Rechecking or Complete; and Deleting while the addon is uninstalled.
	Phase string `json:"phase,omitempty"`
	// HooksDone lists that revision's hooks that have finished, and will not run again.
	HooksDone []string `json:"hooksDone,omitempty"`
	// Jobs lists that revision's Jobs with a TTL that have finished, and will not run again.
	Jobs []JobStatus `json:"jobs,omitempty"`
	// Checks has the verdicts of that revision's checks and trials.
	Checks []CheckStatus `json:"checks,omitempty"`
	// Canaries says how far the canaries of that revision's DaemonSets have come.
	Canaries []CanaryStatus `json:"canaries,omitempty"`
	// Failure says why that revision failed.
	Failure *Failure `json:"failure,omitempty"`
	// HealthyRevision is the last revision that became healthy, and that was not rolled back from.
	HealthyRevision *int64 `json:"healthyRevision,omitempty"`
	// PreviousRevision is the last healthy one before the newest, to which a rollback goes unless it is told another.
	PreviousRevision *int64 `json:"previousRevision,omitempty"`
	// RolledBackTo is the revision whose objects the newest one restores.
	RolledBackTo *int64 `json:"rolledBackTo,omitempty"`
	// Chart is the newest revision's chart.
	Chart *ChartStatus `json:"chart,omitempty"`
	// Running is the earlier revision that still runs, until the newest one's objects are all written and healthy.
	Running *RevisionChart `json:"running,omitempty"`
	// Undone is the revision that the newest one rolls back from.
	Undone *RevisionChart `json:"undone,omitempty"`
	// Signature says who has signed the newest revision's chart, once it has passed chart.verify.
	// +optional
	Signature Signature `json:"signature,omitzero"`
	// KubeVersion is the server version that the revision is right for.
	KubeVersion string `json:"kubeVersion,omitempty"`
	// Sources lists each object of valuesFrom, chart.from and chart.verify as it was seen. Editing one bumps no generation.
	Sources []SourceStatus `json:"sources,omitempty"`
	// Yielded lists the fields that are left to someone else.
	Yielded []YieldedField `json:"yielded,omitempty"`
	// UnlistedYields counts the yielded fields that the status has no room for. They are left to others all the same.
	UnlistedYields int64 `json:"unlistedYields,omitempty"`
	// Contested lists the fields that are being fought over.
	Contested []ContestedField `json:"contested,omitempty"`
	// Added lists fields that someone has added with kubectl. The chart does not set them, so no repair removes them.
	Added []AddedField `json:"added,omitempty"`
	// Deferred is set while a new revision may not start.
	Deferred *Deferral `json:"deferred,omitempty"`
	// SuspendedObjects lists the objects that are left alone, while the rest of the addon is managed.
	SuspendedObjects []SuspendedObject `json:"suspendedObjects,omitempty"`
	// Acknowledged holds the last value of each request annotation that was acted on.
	// +optional
	Acknowledged Requests `json:"acknowledged,omitzero"`
	// Pending is what is left to do about the requests that were acted on.
	// +optional
	Pending Pending `json:"pending,omitzero"`
	// Conditions are Ready, Available, Reconciling, Stalled, Contested, Drifted, Suspended, Unverified and Unsupported.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Failure says why a revision failed.
type Failure struct {
	// Reason is one word, as in a condition.
	Reason string `json:"reason"`
	// Message names the object and the cause.
	Message string `json:"message"`
}

// Deferral says why a new revision waits.
type Deferral struct {
	// By is Window, Freeze, or Suspension if the revision would change a suspended object.
	By DeferredBy `json:"by"`
	// Until is when that ends, and for a freeze when a window is next open after it. It is absent if someone has to end it.
	Until *metav1.Time `json:"until,omitempty"`
}

// DeferredBy is what defers a revision.
type DeferredBy string

// What can defer a revision.
const (
	DeferredByWindow     DeferredBy = "Window"
	DeferredByFreeze     DeferredBy = "Freeze"
	DeferredBySuspension DeferredBy = "Suspension"
)

// SuspendedObject is an object that is not written to.
type SuspendedObject struct {
	// Object is that object.
	Object ObjectRef `json:"object"`
	// Until is when Ballast manages it again, unless that takes addonctl resume.
	Until *metav1.Time `json:"until,omitempty"`
}

// JobStatus is the outcome of a Job.
type JobStatus struct {
	// Object is the Job.
	Object ObjectRef `json:"object"`
	// Failed is set unless it succeeded.
	Failed bool `json:"failed,omitempty"`
}

// Pending is what is left to do.
type Pending struct {
	// Retry is set until a retry has made its revision: Stored uses the one that failed, and Render renders afresh.
	Retry Retry `json:"retry,omitempty"`
	// Resume is set while a resumed addon goes to a changed spec. Nothing is repaired until then.
	Resume bool `json:"resume,omitempty"`
	// Override is the generation whose revision may start in spite of windows and a freeze.
	Override int64 `json:"override,omitempty"`
	// Prune is set while the revision's leftovers stay, because it is not known whether another Addon adopts them.
	Prune bool `json:"prune,omitempty"`
}

// Retry is a kind of retry.
type Retry string

// The kinds of retry.
const (
	RetryStored Retry = "Stored"
	RetryRender Retry = "Render"
)

// ChartStatus identifies the chart that a revision was rendered from.
type ChartStatus struct {
	// Name is the chart's name.
	Name string `json:"name"`
	// Version is the chart's version.
	Version string `json:"version,omitempty"`
	// AppVersion is the version of the program that the chart runs.
	AppVersion string `json:"appVersion,omitempty"`
	// Digest is the archive's, as sha256:HEX.
	Digest string `json:"digest,omitempty"`
	// NewerVersion is set when the operator has a newer version of this built-in chart.
	NewerVersion string `json:"newerVersion,omitempty"`
}

// RevisionChart is a revision, and its chart.
type RevisionChart struct {
	// Revision is its number.
	Revision int64 `json:"revision"`
	// Chart is what it was rendered from.
	// +optional
	Chart ChartStatus `json:"chart,omitzero"`
}

// Signature is a verified signature.
type Signature struct {
	// Signer names the key, or the identity and its issuer.
	Signer string `json:"signer,omitempty"`
	// Policy is a digest of chart.verify and its keys. When that changes, the chart is verified again.
	Policy string `json:"policy,omitempty"`
}

// SourceStatus is a Secret or ConfigMap as it was seen. A missing one has no UID.
type SourceStatus struct {
	// Kind is Secret or ConfigMap.
	Kind string `json:"kind"`
	// Namespace is the object's namespace.
	Namespace string `json:"namespace"`
	// Name is the object's name.
	Name string `json:"name"`
	// UID is the object's UID.
	UID string `json:"uid,omitempty"`
	// ResourceVersion is the object's resourceVersion.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// YieldedField is a field that Ballast leaves to someone else.
type YieldedField struct {
	// Object holds the field.
	Object ObjectRef `json:"object"`
	// Path is the field.
	Path string `json:"path"`
	// To names who has the field.
	To string `json:"to"`
	// Reason is the evidence: HorizontalPodAutoscaler, ScaledObject, ProportionalAutoscaler,
	// ScaleSubresource, VerticalAutoscaler, Ignored, Placeholder for an empty value that someone has filled,
	// Grown for a volume or a list that someone has enlarged, Shared for a CRD that others use, or Lapsed once the autoscaler has gone.
	Reason string `json:"reason"`
}

// ContestedField is a field that is being fought over.
type ContestedField struct {
	// Object holds the field.
	Object ObjectRef `json:"object"`
	// Path is the field.
	Path string `json:"path"`
	// Managers are the field managers, other than Ballast, that keep writing it.
	Managers []string `json:"managers"`
	// Candidates are the workloads that may be behind those managers, the likeliest first.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// Candidate is a workload that may write an object under a field manager's name.
type Candidate struct {
	// Manager is the field manager.
	Manager string `json:"manager"`
	// Workload may write the object, or is an autoscaler that targets it.
	Workload ObjectRef `json:"workload"`
}

// AddedField is a field that someone has added by hand.
type AddedField struct {
	// Object holds the field.
	Object ObjectRef `json:"object"`
	// Path is the field.
	Path string `json:"path"`
	// Manager is the field manager that wrote it.
	Manager string `json:"manager"`
}

// Requests holds values of the request annotations.
type Requests struct {
	// Retry is a value of ballast.sh/retry.
	Retry string `json:"retry,omitempty"`
	// Rollback is a value of ballast.sh/rollback.
	Rollback string `json:"rollback,omitempty"`
	// Check is a value of ballast.sh/check.
	Check string `json:"check,omitempty"`
	// Freeze is the value of ballast.sh/freeze, while that holds.
	Freeze string `json:"freeze,omitempty"`
	// SuspendUntil is the value of ballast.sh/suspend-until, while the addon is suspended.
	SuspendUntil string `json:"suspendUntil,omitempty"`
	// SuspendObjects is the value of ballast.sh/suspend-objects, less what has ended.
	SuspendObjects string `json:"suspendObjects,omitempty"`
}
