package v1

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// AddonLabel, on a managed object, names the Addon that holds it.
	AddonLabel = "ballast.sh/addon"
	// Finalizer holds an Addon whose deletionPolicy is Delete until its objects are gone.
	Finalizer = "ballast.sh/uninstall"
)

// Requests are annotations, so that a GitOps tool that reapplies the spec does not undo them.
// The operator acts once on each new value and copies it to status.acknowledged.
const (
	// SuspendAnnotation suspends the addon while it is "true".
	SuspendAnnotation = "ballast.sh/suspend"
	// SuspendUntilAnnotation holds a date or a time in RFC 3339, at which the operator removes it and SuspendAnnotation.
	SuspendUntilAnnotation = "ballast.sh/suspend-until"
	// SuspendObjectsAnnotation holds a JSON list of objects to leave alone, each with name, and optionally group, kind, namespace and until.
	SuspendObjectsAnnotation = "ballast.sh/suspend-objects"
	// FreezeAnnotation keeps new revisions from starting: until a date or a time in RFC 3339, or while it is "true".
	FreezeAnnotation = "ballast.sh/freeze"
	// RetryAnnotation holds "TOKEN". Any new token will do. "/now" after it overrides windows and a freeze, and "/render" last renders afresh.
	RetryAnnotation = "ballast.sh/retry"
	// RollbackAnnotation holds "TOKEN/REVISION". Any new token will do.
	RollbackAnnotation = "ballast.sh/rollback"
	// CheckAnnotation holds "TOKEN", and runs the checks. It is acknowledged once each has its verdict.
	CheckAnnotation = "ballast.sh/check"
)

// Addon is a Helm chart that Ballast keeps at its declared state.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ballast
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="ballast.sh/schema-revision=4"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Chart",type=string,JSONPath=`.spec.chart.name`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.chart.version`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name becomes a label value, so it can have at most 63 characters"
type Addon struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what should run.
	Spec AddonSpec `json:"spec"`
	// Status is what runs.
	// +kubebuilder:default={}
	// +optional
	Status AddonStatus `json:"status,omitzero"`
}

// AddonList is a list of Addons.
//
// +kubebuilder:object:root=true
type AddonList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Addon `json:"items"`
}

// TargetNamespace is spec.namespace, or its default.
func (a *Addon) TargetNamespace() string {
	if a.Spec.Namespace == "" {
		return metav1.NamespaceSystem
	}
	return a.Spec.Namespace
}

// ReleaseName is spec.releaseName, or its default.
func (a *Addon) ReleaseName() string {
	if a.Spec.ReleaseName == "" {
		return a.Name
	}
	return a.Spec.ReleaseName
}

// Suspended reports whether the spec or the annotation suspends the addon.
func (a *Addon) Suspended() bool {
	return a.Spec.Suspend || a.SuspendedByAnnotation()
}

// SuspendedByAnnotation is true also for a value that is neither true nor false, since whoever set it may be editing by hand.
func (a *Addon) SuspendedByAnnotation() bool {
	value := a.Annotations[SuspendAnnotation]
	if value == "" {
		return false
	}
	suspended, err := strconv.ParseBool(value)
	return suspended || err != nil
}
