package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/kubeversion"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/window"
)

// ResolvedSpec is what an Addon asks for, with its sources read and its values merged.
type ResolvedSpec struct {
	Inputs  rollout.Inputs
	Windows window.Windows
	// Policy is a digest of chart.verify and its keys.
	Policy string

	addon *v1.Addon
	// entry is the one of spec.kubernetes that applies to kubeVersion.
	entry       v1.KubernetesEntry
	kubeVersion string

	files  []rollout.ValuesFile
	values []byte
	secret bool
	// archive is that of chart.from, or a local one.
	archive []byte
	sources Sources
}

// Resolve merges an Addon's values for a version of Kubernetes, and identifies its inputs.
func Resolve(addon *v1.Addon, sources Sources, kubeVersion string) (*ResolvedSpec, error) {
	return ResolveWith(addon, sources, kubeVersion, nil)
}

// ResolveWith is Resolve with a local archive in place of the spec's chart, unless that is nil.
func ResolveWith(addon *v1.Addon, sources Sources, kubeVersion string, local *addons.Archive) (s *ResolvedSpec, err error) {
	s = &ResolvedSpec{addon: addon, sources: sources, kubeVersion: kubeVersion}
	if s.entry, err = kubeversion.Match(&addon.Spec, kubeVersion); err != nil {
		return nil, err
	}
	if local != nil {
		s.entry = v1.KubernetesEntry{Version: s.entry.Version, Values: s.entry.Values}
		s.addon = addon.DeepCopy()
		s.archive = local.Data
		s.addon.Spec.Chart = v1.Chart{Name: cmp.Or(local.Name, addon.Spec.Chart.Name), Format: addon.Spec.Chart.Format}
	}
	chart := s.chart()
	s.Inputs = inputsOf(chart)
	if err := cmp.Or(validateChart(addon.Spec.Chart), validateChecks(&addon.Spec), validateHealthExprs(&addon.Spec)); err != nil {
		return nil, err
	}
	if s.Windows, err = window.Parse(addon.Spec.Windows); err != nil {
		return nil, invalidSpec("%s", err)
	}
	if s.files, err = s.valuesFiles(); err != nil {
		return nil, err
	}
	if err := s.mergeWith(addons.MergeValues); err != nil {
		return nil, err
	}
	if from := chart.From; from != nil {
		if s.archive, err = sources.key(SourceID(addon, from.Kind, from.Namespace, from.Name), keyOf(chart)); err != nil {
			return nil, err
		}
	}
	s.secret = s.secret || rollout.ManifestsAreSecret(chart)
	if chart.From != nil || local != nil {
		archive, err := addons.Open(chart, s.archive)
		if err != nil {
			return nil, err
		}
		s.Inputs.Version = archive.Version
		s.Inputs.Archive = archive.Digest
	}
	s.Policy, err = s.policy()
	return s, err
}

// storedSpec returns what a revision was rendered from, with its values not yet merged. It is nil for what an adoption found.
func storedSpec(rev *rollout.Revision) *ResolvedSpec {
	s := &ResolvedSpec{addon: &v1.Addon{}, entry: rev.Entry, files: rev.ValuesFrom}
	if json.Unmarshal(rev.Spec, &s.addon.Spec) != nil {
		return nil
	}
	return s
}

func inputsOf(chart v1.Chart) rollout.Inputs {
	return rollout.Inputs{
		Repository: cmp.Or(chart.URL, chart.Repository), Chart: chart.Name, Manifests: chart.Format == v1.FormatManifests,
		Version: chart.Version, Archive: chart.Digest,
	}
}

// keyOf returns the key of chart.from.
func keyOf(chart v1.Chart) string {
	if chart.Format == v1.FormatManifests {
		return cmp.Or(chart.From.Key, "manifests.yaml")
	}
	return cmp.Or(chart.From.Key, "chart.tgz")
}

// merge is mergeWith for values that a revision has stored, which may repeat a key.
func (s *ResolvedSpec) merge() error { return s.mergeWith(addons.MergeStoredValues) }

// mergeWith works out the values, and the inputs that are not the chart.
func (s *ResolvedSpec) mergeWith(merge func([]addons.ValuesFile, v1.AddonSpec, ...addons.ValuesFile) ([]byte, error)) (err error) {
	var files []addons.ValuesFile
	for _, file := range s.files {
		files = append(files, addons.ValuesFile(file))
	}
	s.values, err = merge(files, s.addon.Spec, entryValues(s.entry)...)
	s.Inputs.Values = digest(s.values)
	s.Inputs.Patches = ""
	s.Inputs.Tests = check.NeedsTests(&s.addon.Spec)
	if patches := s.addon.Spec.Patches; len(patches) > 0 {
		s.Inputs.Patches = digest(field.JSON(patches))
	}
	return err
}

func (s *ResolvedSpec) valuesFiles() (files []rollout.ValuesFile, err error) {
	for _, from := range s.addon.Spec.ValuesFrom {
		id := SourceID(s.addon, from.Kind, from.Namespace, from.Name)
		data, err := s.sources.key(id, valuesKey(from))
		if err != nil && from.Optional {
			continue
		}
		if err != nil {
			return nil, err
		}
		files = append(files, rollout.ValuesFile{Source: s.sourceName(from), Data: data, TargetPath: from.TargetPath})
		s.secret = s.secret || id.Kind == "Secret"
	}
	return files, nil
}

// sourceName names a source of values, in messages and in revisions.
func (s *ResolvedSpec) sourceName(from v1.ValuesSource) string {
	return fmt.Sprintf("%s key %s", SourceID(s.addon, from.Kind, from.Namespace, from.Name), valuesKey(from))
}

func valuesKey(from v1.ValuesSource) string { return cmp.Or(from.Key, "values.yaml") }

// Fetch returns the chart, at the version and with the digest that some inputs have settled on.
func (s *ResolvedSpec) Fetch(ctx context.Context, fetcher Fetcher, inputs rollout.Inputs) (addons.Archive, error) {
	chart := s.addon.Spec.Chart
	chart.Version = inputs.Version
	chart.Digest = inputs.Archive
	isLocal := chart.IsBuiltin() && s.archive != nil // ResolveWith leaves a local chart no address, so it looks built in.
	if chart.From != nil || isLocal {
		return addons.Open(chart, s.archive)
	}
	credentials, err := s.sources.Secret(s.addon, chart.SecretRef)
	if err != nil {
		return addons.Archive{}, err
	}
	return fetcher.Fetch(ctx, chart, credentials)
}

// Install is what to render for a first install in which lookups find nothing.
func (s *ResolvedSpec) Install(archive addons.Archive, cluster addons.Cluster) addons.Input {
	return addons.Input{
		Archive: archive, Values: s.values, Secret: s.secret, Patches: s.addon.Spec.Patches, Cluster: cluster,
		Namespace: s.addon.TargetNamespace(), ReleaseName: s.addon.ReleaseName(), Revision: 1, Tests: s.Inputs.Tests,
	}
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
