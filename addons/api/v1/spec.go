package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AddonSpec says which chart to run, and how to keep it.
//
// +kubebuilder:validation:XValidation:rule="has(self.releaseName) == has(oldSelf.releaseName) && (!has(self.releaseName) || self.releaseName == oldSelf.releaseName)",message="releaseName is immutable"
type AddonSpec struct {
	// Namespace is the release's namespace. It is created if it is missing, and cannot be changed.
	// +kubebuilder:default=kube-system
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="namespace is immutable"
	Namespace string `json:"namespace,omitempty"`
	// ReleaseName is the chart's .Release.Name. It defaults to the Addon's name, and cannot be changed.
	// +kubebuilder:validation:MaxLength=53
	ReleaseName string `json:"releaseName,omitempty"`
	// Chart says where the chart comes from.
	Chart Chart `json:"chart"`
	// ValuesFrom lists Secrets and ConfigMaps that hold values. They are watched, and merged in order.
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`
	// Values are merged over valuesFrom.
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *runtime.RawExtension `json:"values,omitempty"`
	// ValuesYAML is a values file, merged over values. It keeps the nulls that a merge patch drops from values.
	ValuesYAML string `json:"valuesYAML,omitempty"`
	// Kubernetes says what to run on each version of Kubernetes. The first entry that matches the cluster's version applies.
	// If none does, the revision that runs stays, and the addon is Unsupported.
	// +kubebuilder:validation:MaxItems=32
	Kubernetes []KubernetesEntry `json:"kubernetes,omitempty"`
	// Patches change the rendered objects, in order.
	Patches []Patch `json:"patches,omitempty"`
	// Ignore lists fields that are set when an object is created, and then left to others.
	Ignore []IgnoreRule `json:"ignore,omitempty"`
	// Recreate lists the objects that may be deleted and made again when an immutable field changes.
	// A workload keeps its claims, and its pods if the new selector picks them.
	Recreate []Target `json:"recreate,omitempty"`
	// DependsOn lists the Addons that must be Ready before a new revision starts. Repairs never wait.
	DependsOn []Dependency `json:"dependsOn,omitempty"`
	// Windows are the times at which a new revision may start. A first install, repairs and rollbacks never wait.
	// +kubebuilder:validation:MaxItems=16
	Windows []Window `json:"windows,omitempty"`
	// Adopt takes over existing objects that no other Addon holds.
	Adopt bool `json:"adopt,omitempty"`
	// Replaces lists a former installer's objects that the chart has under other names.
	// With adopt, they are pruned once the first revision is healthy.
	Replaces []ObjectRef `json:"replaces,omitempty"`
	// Drift says whether an edit by someone else is repaired, or only reported.
	// +kubebuilder:default=Repair
	Drift DriftPolicy `json:"drift,omitempty"`
	// Checks ask whether the addon works, beside those that the chart brings. One that fails, fails the revision.
	// +kubebuilder:validation:MaxItems=32
	Checks []Check `json:"checks,omitempty"`
	// HealthCheckExprs replace the usual health rules for some kinds.
	// +kubebuilder:validation:MaxItems=64
	HealthCheckExprs []HealthCheckExpr `json:"healthCheckExprs,omitempty"`
	// Trial lists the workloads of which one new pod must start and pass the checks before an upgrade changes anything live.
	// It replaces the chart's list, so an empty one turns trials off. A DaemonSet gets a canary instead.
	// +optional
	Trial []Target `json:"trial,omitzero"`
	// Canary says how the new pod of each DaemonSet is tried on one node first. That is on by default.
	Canary *Canary `json:"canary,omitempty"`
	// Soak is how long a healthy revision is watched for failed checks, restarts and lost readiness. It replaces the chart's.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Soak *metav1.Duration `json:"soak,omitempty"`
	// OnFailure says whether a failed upgrade is rolled back, or held as it is.
	// +kubebuilder:default=Rollback
	OnFailure FailurePolicy `json:"onFailure,omitempty"`
	// Timeout is how long a revision may go without progress before it fails, such as 90s or 10m.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// DeletionPolicy says whether deleting the Addon leaves its objects running, or deletes them.
	// +kubebuilder:default=Orphan
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Suspend stops every write to the addon's objects.
	Suspend bool `json:"suspend,omitempty"`
}

// KubernetesEntry is what an addon runs on some versions of Kubernetes. One with only a version says that the spec works there as it is.
type KubernetesEntry struct {
	// Version is a minor version such as "1.34", or a range such as ">=1.35 <1.37". A vendor's suffix on the cluster's version is ignored.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=200
	Version string `json:"version"`
	// ChartVersion replaces chart.version.
	ChartVersion string `json:"chartVersion,omitempty"`
	// ChartDigest replaces chart.digest. If that is set, an entry with another chartVersion needs its own.
	// +kubebuilder:validation:Pattern=`^(sha256:[a-f0-9]{64})?$`
	ChartDigest string `json:"chartDigest,omitempty"`
	// Values are merged over all the others.
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *runtime.RawExtension `json:"values,omitempty"`
}

// Chart locates a chart, or plain manifests. With none of repository, url and from, it is a built-in chart.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.from) && has(self.repository) && size(self.repository) > 0)",message="give repository or from, not both"
type Chart struct {
	// Name is the chart's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Repository is an https://, http:// or oci:// address.
	Repository string `json:"repository,omitempty"`
	// URL is the https:// or http:// address of one archive, or of one file of manifests. It needs digest.
	URL string `json:"url,omitempty"`
	// Format is Helm, the default, or Manifests for YAML or JSON that is not run as a template: one file, or a .tar.gz or .zip of them.
	Format ChartFormat `json:"format,omitempty"`
	// From is a Secret or ConfigMap that holds the archive or the manifests.
	From *ChartSource `json:"from,omitempty"`
	// Version is an exact version. Without one, the addon gets the newest and then keeps it. For manifests it is only a label.
	Version string `json:"version,omitempty"`
	// Digest pins the archive, as sha256:HEX.
	// +kubebuilder:validation:Pattern=`^(sha256:[a-f0-9]{64})?$`
	Digest string `json:"digest,omitempty"`
	// SecretRef is a Secret with any of username and password, .dockerconfigjson, ca.crt, and tls.crt with tls.key.
	SecretRef *SecretRef `json:"secretRef,omitempty"`
	// PassCredentials also sends the credentials to an archive's address in index.yaml that is on another host.
	PassCredentials bool `json:"passCredentials,omitempty"`
	// PlainHTTP reaches an oci:// registry without TLS.
	PlainHTTP bool `json:"plainHTTP,omitempty"`
	// Provider logs in to that cloud's oci:// registry with the operator's workload identity.
	Provider CloudProvider `json:"provider,omitempty"`
	// Verify requires a signature before a revision is made. Repairs and rollbacks never depend on it.
	Verify *Verification `json:"verify,omitempty"`
}

// IsBuiltin reports whether the chart is one that comes with the operator.
func (c Chart) IsBuiltin() bool { return c.Repository == "" && c.URL == "" && c.From == nil }

// ChartFormat says how to get objects out of an archive.
//
// +kubebuilder:validation:Enum=Helm;Manifests
type ChartFormat string

// The formats.
const (
	FormatHelm      ChartFormat = "Helm"
	FormatManifests ChartFormat = "Manifests"
)

// CloudProvider is a cloud with a registry: ECR, ACR or Artifact Registry.
//
// +kubebuilder:validation:Enum=aws;azure;gcp
type CloudProvider string

// The clouds.
const (
	ProviderAWS   CloudProvider = "aws"
	ProviderAzure CloudProvider = "azure"
	ProviderGCP   CloudProvider = "gcp"
)

// Verification says whose signature a chart must have. One that fits is enough.
type Verification struct {
	// Provider is cosign, or pgp for Helm's .prov files.
	Provider SignatureProvider `json:"provider"`
	// SecretRef is a Secret with public keys: *.pub for cosign, and *.gpg or *.asc for pgp.
	// With matchOIDCIdentity, it has trusted_root.json, in place of the public Sigstore's.
	SecretRef *SecretRef `json:"secretRef,omitempty"`
	// MatchOIDCIdentity lists who may sign with cosign and no key.
	// +kubebuilder:validation:MaxItems=32
	MatchOIDCIdentity []OIDCIdentity `json:"matchOIDCIdentity,omitempty"`
}

// SignatureProvider is a way to sign a chart.
//
// +kubebuilder:validation:Enum=cosign;pgp
type SignatureProvider string

// The ways.
const (
	SignatureCosign SignatureProvider = "cosign"
	SignaturePGP    SignatureProvider = "pgp"
)

// OIDCIdentity is two regular expressions, each of which must match the whole of its part of a signing certificate.
type OIDCIdentity struct {
	// Issuer matches the OIDC issuer.
	// +kubebuilder:validation:MinLength=1
	Issuer string `json:"issuer"`
	// Subject matches the signer, such as an email address or a workflow.
	// +kubebuilder:validation:MinLength=1
	Subject string `json:"subject"`
}

// ChartSource is one key of a Secret or ConfigMap that holds a chart archive.
type ChartSource struct {
	// Kind is Secret or ConfigMap.
	// +kubebuilder:validation:Enum=Secret;ConfigMap
	Kind string `json:"kind"`
	// Namespace defaults to spec.namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Key defaults to chart.tgz, and for manifests to manifests.yaml.
	Key string `json:"key,omitempty"`
}

// SecretRef names a Secret.
type SecretRef struct {
	// Namespace defaults to spec.namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// ValuesSource is one key of a Secret or ConfigMap that holds values.
type ValuesSource struct {
	// Kind is Secret or ConfigMap.
	// +kubebuilder:validation:Enum=Secret;ConfigMap
	Kind string `json:"kind"`
	// Namespace defaults to spec.namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Key defaults to values.yaml.
	Key string `json:"key,omitempty"`
	// TargetPath, such as auth.password, takes the key's content as one string instead of a values file.
	TargetPath string `json:"targetPath,omitempty"`
	// Optional lets the object or the key be missing.
	Optional bool `json:"optional,omitempty"`
}

// Patch changes rendered objects, as in kustomize.
type Patch struct {
	// Target selects the objects. A strategic merge patch without one names its own object.
	Target *Target `json:"target,omitempty"`
	// Patch is a strategic merge patch or a JSON patch, in YAML or JSON.
	Patch string `json:"patch"`
}

// IgnoreRule leaves fields to others.
type IgnoreRule struct {
	// Target selects the objects.
	// +optional
	Target Target `json:"target,omitzero"`
	// Paths are made of .field, ["any.key"] and [key=value,...].
	// +kubebuilder:validation:MinItems=1
	Paths []string `json:"paths"`
}

// Window is a recurring time for changes.
type Window struct {
	// Schedule is when it opens, as five fields of cron, such as "0 2 * * 1-4".
	// +kubebuilder:validation:MaxLength=200
	Schedule string `json:"schedule"`
	// Duration is how long it stays open, such as 3h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Duration metav1.Duration `json:"duration"`
	// TimeZone is the schedule's, such as Europe/Berlin. It defaults to UTC.
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// Dependency names another Addon.
type Dependency struct {
	// Name is the Addon's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// DriftPolicy says what happens after someone edits a managed field.
//
// +kubebuilder:validation:Enum=Repair;Report
type DriftPolicy string

// The drift policies.
const (
	DriftRepair DriftPolicy = "Repair"
	DriftReport DriftPolicy = "Report"
)

// FailurePolicy says what happens after an upgrade fails.
//
// +kubebuilder:validation:Enum=Rollback;Hold
type FailurePolicy string

// The failure policies.
const (
	FailureRollback FailurePolicy = "Rollback"
	FailureHold     FailurePolicy = "Hold"
)

// DeletionPolicy says what happens to the objects of a deleted Addon.
//
// +kubebuilder:validation:Enum=Orphan;Delete
type DeletionPolicy string

// The deletion policies.
const (
	DeletionOrphan DeletionPolicy = "Orphan"
	DeletionDelete DeletionPolicy = "Delete"
)
