package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A chart brings its own checks, trial and soak as annotations on its objects.
const (
	// ChecksAnnotation holds a list like spec.checks, in YAML or JSON.
	ChecksAnnotation = "ballast.sh/checks"
	// TrialAnnotation gives a workload a trial pod while it is "true".
	TrialAnnotation = "ballast.sh/trial"
	// SoakAnnotation holds a duration like spec.soak. The longest counts.
	SoakAnnotation = "ballast.sh/soak"
)

// ClusterChecks is the name under which spec.checks skips all of the cluster's own checks.
const ClusterChecks = "cluster"

// Check asks whether the addon works. It has one of dns, http, api, lease, job, helmTests and skip.
type Check struct {
	// Name tells the check from others. It replaces a check of that name that the chart or the last healthy revision has.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=300
	Name string `json:"name"`
	// DNS resolves names.
	DNS *DNSCheck `json:"dns,omitempty"`
	// HTTP sends a GET.
	HTTP *HTTPCheck `json:"http,omitempty"`
	// API lists objects of an API that the addon serves.
	API *APICheck `json:"api,omitempty"`
	// Lease wants one of the addon's pods to be the leader.
	Lease *LeaseCheck `json:"lease,omitempty"`
	// Job runs a command in a pod.
	Job *JobCheck `json:"job,omitempty"`
	// HelmTests runs the chart's test hooks. Adding or removing it renders the chart again.
	HelmTests *HelmTestsCheck `json:"helmTests,omitempty"`
	// Skip turns off the check of this name. The name cluster stands for all of the cluster's own checks, with their soak and their turn.
	Skip bool `json:"skip,omitempty"`
	// Every repeats a dns or http check after the rollout, at this interval of a second or more.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Every *metav1.Duration `json:"every,omitempty"`
	// Required holds a revision up while the check cannot be asked, and fails it after spec.timeout.
	Required bool `json:"required,omitempty"`
	// Optional makes the check count only against a revision before which it passed.
	Optional bool `json:"optional,omitempty"`
}

// DNSCheck wants a record for each name, from a Service and from each of its ready pods, over UDP and TCP.
type DNSCheck struct {
	// Service is one of the addon's.
	Service string `json:"service"`
	// Port is the Service's. It defaults to 53.
	Port int32 `json:"port,omitempty"`
	// Names are full names, with no search path.
	// +kubebuilder:validation:MaxItems=32
	Names []string `json:"names"`
	// Type is A, AAAA, CNAME, MX, NS, PTR, SOA, SRV or TXT. It defaults to A.
	Type string `json:"type,omitempty"`
}

// HTTPCheck wants a status code, from a Service and from each of its ready pods.
type HTTPCheck struct {
	// Service is one of the addon's.
	Service string `json:"service"`
	// Port is the Service's. It defaults to its first TCP port.
	Port int32 `json:"port,omitempty"`
	// Path defaults to /. It may have a query.
	Path string `json:"path,omitempty"`
	// Scheme is HTTP, the default, or HTTPS. As in a kubelet's probe, the certificate is not verified.
	Scheme string `json:"scheme,omitempty"`
	// Status defaults to 200. A redirect is not followed.
	Status int32 `json:"status,omitempty"`
}

// APICheck wants the API server to list at least one object of a resource.
type APICheck struct {
	// APIVersion, such as metrics.k8s.io/v1beta1, is that of one of the addon's APIServices.
	APIVersion string `json:"apiVersion"`
	// Resource is a plural, such as nodes.
	Resource string `json:"resource"`
}

// LeaseCheck wants a Lease to be held by one of the addon's ready pods.
type LeaseCheck struct {
	// Name is the Lease's, in spec.namespace.
	Name string `json:"name"`
}

// JobCheck wants a command to exit with 0. It runs in spec.namespace, as a user without privileges.
type JobCheck struct {
	// Image is the container's.
	Image string `json:"image"`
	// Command defaults to the image's own.
	Command []string `json:"command,omitempty"`
	// ServiceAccountName gives the pod that account's token and pull secrets. Without it, the pod has no token.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// HelmTestsCheck has no settings.
type HelmTestsCheck struct{}

// HealthCheckExpr says in CEL when the objects of one kind are healthy. An object's top-level fields are its variables.
type HealthCheckExpr struct {
	// APIVersion gives the kind's group. The version is not compared.
	APIVersion string `json:"apiVersion"`
	// Kind is the objects' kind.
	Kind string `json:"kind"`
	// Current is true of a healthy object. With "true", nothing waits for the kind.
	// +kubebuilder:validation:MaxLength=4096
	Current string `json:"current"`
	// InProgress is true of an object that needs time. It is evaluated first.
	// +kubebuilder:validation:MaxLength=4096
	InProgress string `json:"inProgress,omitempty"`
	// Failed is true of an object that fails the revision. It is evaluated second.
	// +kubebuilder:validation:MaxLength=4096
	Failed string `json:"failed,omitempty"`
}

// CheckStatus is how a check stands for one target.
type CheckStatus struct {
	// Name is the check's, or for a trial the workload's.
	Name string `json:"name"`
	// Target is Pods or Service for a dns or http check, Trial for a trial pod, and Cluster for one of the cluster's own checks.
	Target CheckTarget `json:"target,omitempty"`
	// Digest tells apart checks of one name.
	Digest string `json:"digest,omitempty"`
	// Revision is set for a check that only the last healthy revision has, to that revision's number.
	Revision int64 `json:"revision,omitempty"`
	// Optional is set if it counts only against a revision before which it passed.
	Optional bool `json:"optional,omitempty"`
	// Verdict is Passed, Failed, or Unverified if it could not be asked. It is empty until there is one.
	Verdict Verdict `json:"verdict,omitempty"`
	// Message says what was asked and what came back, unless the check passed.
	Message string `json:"message,omitempty"`
	// Baseline is the verdict from before the newest revision was applied.
	Baseline Verdict `json:"baseline,omitempty"`
}

// CheckTarget is whom a check asks.
type CheckTarget string

// The targets.
const (
	TargetPods    CheckTarget = "Pods"
	TargetService CheckTarget = "Service"
	TargetTrial   CheckTarget = "Trial"
	TargetCluster CheckTarget = "Cluster"
)

// Verdict is the outcome of a check.
type Verdict string

// The verdicts.
const (
	VerdictPassed     Verdict = "Passed"
	VerdictFailed     Verdict = "Failed"
	VerdictUnverified Verdict = "Unverified"
)
