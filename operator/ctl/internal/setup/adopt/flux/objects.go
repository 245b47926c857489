// Package flux turns a HelmRelease and its source into an Addon. It does no I/O, and has its own types for the fields that it reads.
package flux

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
)

const (
	helmRelease    = "HelmRelease"
	helmRepository = "HelmRepository"
	ociRepository  = "OCIRepository"
	helmChart      = "HelmChart"
	sourceVersion  = "source.toolkit.fluxcd.io/v1"
)

// Kinds are those that a conversion reads.
var Kinds = []object.ID{
	object.Named("helm.toolkit.fluxcd.io/v2", helmRelease, "", ""),
	object.Named(sourceVersion, helmRepository, "", ""),
	object.Named(sourceVersion, ociRepository, "", ""),
	object.Named(sourceVersion, helmChart, "", ""),
}

// Objects are the HelmReleases and the sources of a cluster, or of some files.
type Objects struct {
	Releases []HelmRelease
	sources  []source
}

// reference names an object. Flux takes a missing namespace to be that of the object which has the reference.
type reference struct{ Kind, Namespace, Name string }

func (r reference) String() string {
	return v1.ObjectRef{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}.String()
}

// HelmRelease has the fields of Flux's kind that an Addon has an equivalent of.
type HelmRelease struct {
	Metadata reference
	Spec     releaseSpec
	Status   struct {
		StorageNamespace string
		// History has the newest release first.
		History []struct{ Name, ChartVersion string }
	}

	// spec has every field, so that the others can be named.
	spec field.Tree
}

type releaseSpec struct {
	Chart                                          struct{ Spec sourceSpec }
	ChartRef                                       *reference
	ReleaseName, TargetNamespace, StorageNamespace string
	KubeConfig                                     *struct{}
	DependsOn                                      []reference
	Timeout                                        *metav1.Duration
	ValuesFrom                                     []valuesReference
	PostRenderers                                  []struct{ Kustomize postRenderer }
	CommonMetadata                                 struct{ Labels, Annotations map[string]string }
	HealthCheckExprs                               []v1.HealthCheckExpr
	Test                                           struct{ Enable, IgnoreFailures bool }
	DriftDetection                                 struct {
		Mode   string
		Ignore []ignoreRule
	}
	Upgrade struct {
		Timeout     *metav1.Duration
		Strategy    struct{ Name string }
		Remediation struct{ RemediateLastFailure *bool }
	}
}

type valuesReference struct {
	Kind, Name, ValuesKey, TargetPath string
	Optional                          bool
}

// source is a HelmRepository, an OCIRepository or a HelmChart.
type source struct {
	reference

	spec sourceSpec
}

// sourceSpec has the fields of all three kinds of source.
type sourceSpec struct {
	Chart, Version string
	SourceRef      reference
	ValuesFiles    []string

	URL, Provider, ServiceAccountName        string
	Ref                                      struct{ Tag, SemVer, SemverFilter, Digest string }
	SecretRef, CertSecretRef, ProxySecretRef *reference
	PassCredentials, Insecure                bool
	Verify                                   *verification
}

type verification struct {
	Provider          string
	SecretRef         *reference
	MatchOIDCIdentity []v1.OIDCIdentity
}

// Add takes in the JSON of an object, and passes over the kinds that it does not read. The namespace is for an object that names none.
func (o *Objects) Add(data []byte, namespace string) error {
	tree, err := field.Decode(data)
	if err != nil {
		return err
	}
	ref := reference{
		Kind: field.At[string](tree, "kind"), Name: field.At[string](tree, "metadata", "name"),
		Namespace: cmp.Or(field.At[string](tree, "metadata", "namespace"), namespace),
	}
	switch ref.Kind {
	case helmRelease:
		release := HelmRelease{spec: field.At[field.Tree](tree, "spec")}
		if err := decode(data, &release); err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
		release.Metadata = ref
		o.Releases = append(o.Releases, release)
	case helmRepository, ociRepository, helmChart:
		var decoded struct{ Spec sourceSpec }
		if err := decode(data, &decoded); err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
		o.sources = append(o.sources, source{ref, decoded.Spec})
	}
	return nil
}

// decode describes a value of the wrong type without Go's names. The usual one is a version that YAML reads as a number.
func decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be of type %s", strings.ToLower(wrong.Field), wrong.Value)
	}
	return err
}

// AddonName is a HelmRelease's own name, with its namespace in front if another namespace has one of that name too.
func (o *Objects) AddonName(namespace, name string) string {
	isNamesake := func(r HelmRelease) bool { return r.Metadata.Name == name && r.Metadata.Namespace != namespace }
	isKnown := func(r HelmRelease) bool { return r.Metadata.Name == name && r.Metadata.Namespace == namespace }
	if slices.ContainsFunc(o.Releases, isNamesake) && slices.ContainsFunc(o.Releases, isKnown) {
		name = namespace + "-" + name
	}
	return Shorten(name)
}

// Dependents names the HelmReleases that wait for this one.
func (o *Objects) Dependents(namespace, name string) (dependents []string) {
	for _, other := range o.Releases {
		for _, needed := range other.Spec.DependsOn {
			if needed.Name == name && cmp.Or(needed.Namespace, other.Metadata.Namespace) == namespace {
				dependents = append(dependents, other.String())
			}
		}
	}
	return dependents
}

func (r HelmRelease) String() string { return r.Metadata.String() }

// TargetNamespace is the namespace that the chart is rendered for.
func (r HelmRelease) TargetNamespace() string {
	return cmp.Or(r.Spec.TargetNamespace, r.Metadata.Namespace)
}

// AddsDigest reports whether Flux adds a part of the chart's digest to its version.
func (r HelmRelease) AddsDigest() bool {
	return r.Spec.ChartRef != nil && r.Spec.ChartRef.Kind == ociRepository
}

// StorageNamespace is the one with Helm's records.
func (r HelmRelease) StorageNamespace() string {
	return cmp.Or(r.Status.StorageNamespace, r.Spec.StorageNamespace, r.Metadata.Namespace)
}

// ReleaseName is the name of the Helm release.
func (r HelmRelease) ReleaseName() string {
	switch {
	case len(r.Status.History) > 0:
		return r.Status.History[0].Name
	case r.Spec.ReleaseName != "":
		return r.Spec.ReleaseName
	case r.Spec.TargetNamespace != "":
		return Shorten(r.Spec.TargetNamespace + "-" + r.Metadata.Name)
	}
	return Shorten(r.Metadata.Name)
}

// Shorten fits a name to Helm's limit as Flux does, by ending it with a hash of the whole.
func Shorten(name string) string {
	if len(name) <= names.LongestRelease {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.40s-%x", name, sum[:6])
}
