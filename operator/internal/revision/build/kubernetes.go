package build

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/kubeversion"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// entrySource names the values of the entry of spec.kubernetes that applies, in messages.
const entrySource = "spec.kubernetes"

// Entry is the entry of spec.kubernetes that applies. It is zero if the spec has none.
func (s *ResolvedSpec) Entry() v1.KubernetesEntry { return s.entry }

// chart is spec.chart, with the version and the digest of the entry that applies.
func (s *ResolvedSpec) chart() v1.Chart { return kubeversion.Chart(s.addon.Spec.Chart, s.entry) }

// entryValues returns an entry's values as a file, or none.
func entryValues(entry v1.KubernetesEntry) []addons.ValuesFile {
	if entry.Values == nil {
		return nil
	}
	return []addons.ValuesFile{{Source: entrySource, Data: entry.Values.Raw}}
}

// kubernetesCause starts a revision's cause with a sentence if a new version of Kubernetes has brought another entry than Head's.
func (s *ResolvedSpec) kubernetesCause(head *rollout.Revision) string {
	before, _ := kubeversion.Match(&s.addon.Spec, head.KubeVersion) // The old version's entry may have been removed.
	if before.Version == s.entry.Version || sameEffect(s.entry, head.Entry) {
		return ""
	}
	// If the move changed nothing under the spec that Head was made from, someone has edited the entry since.
	var old v1.AddonSpec
	_ = json.Unmarshal(head.Spec, &old) // What an adoption found has no spec.
	if planned, _ := kubeversion.Match(&old, s.kubeVersion); planned.Version != "" && sameEffect(planned, head.Entry) {
		return ""
	}
	return fmt.Sprintf("Kubernetes went from %s to %s, so the entry %q of spec.kubernetes applies. ",
		head.KubeVersion, s.kubeVersion, s.entry.Version)
}

// sameEffect reports whether two entries differ in no more than their ranges.
func sameEffect(a, b v1.KubernetesEntry) bool {
	a.Version = b.Version
	return bytes.Equal(field.JSON(a), field.JSON(b))
}

// entries returns spec.kubernetes, with the entry that applies as it is now that a rollback's undoing may have changed it.
func (s *ResolvedSpec) entries() []v1.KubernetesEntry {
	entries := slices.Clone(s.addon.Spec.Kubernetes)
	if i := slices.IndexFunc(entries, func(e v1.KubernetesEntry) bool { return e.Version == s.entry.Version }); i >= 0 {
		entries[i] = s.entry
	}
	return entries
}
