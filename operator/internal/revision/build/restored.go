package build

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Restored is an Addon's spec without what a rollback has undone. Any change to the spec as it stands could bring that back.
type Restored struct {
	Spec v1.AddonSpec
	// Fields names the parts of the spec that are as they were before.
	Fields []string
	// Remaining names what the rollback undid outside the spec, and Spec would bring back.
	Remaining []string
}

// Restored returns the spec unchanged, unless the newest revision is a rollback that still holds.
func (s *ResolvedSpec) Restored(head *rollout.Revision) (Restored, error) {
	restored := Restored{Spec: s.addon.Spec}
	if head.Restores != nil && head.Spec == nil {
		restored.Remaining = []string{"the adoption"}
	}
	if !head.Holds(s.Digests()) {
		return restored, nil
	}
	before, err := s.undoing(head)
	if err != nil {
		return restored, err
	}
	restored.Spec = before.addon.Spec
	restored.Spec.Chart.Verify = s.addon.Spec.Chart.Verify
	from := restored.Spec.Chart.From
	sameChartSource := from != nil && reflect.DeepEqual(from, s.addon.Spec.Chart.From)
	var outside []string
	for _, input := range slices.Sorted(maps.Keys(head.Hold)) {
		switch {
		case input == chartInput && sameChartSource:
			restored.Spec.Chart = s.addon.Spec.Chart
			outside = append(outside, "the change to the chart in "+from.Kind+" "+from.Name)
		case input == chartInput:
			// With no version, the addon would stay on the one that was undone.
			restored.Spec.Chart.Version = cmp.Or(restored.Spec.Chart.Version, head.Chart.Version)
			restored.Fields = append(restored.Fields, "spec."+input)
		case input == valuesInput, input == valuesFromInput, input == patchesInput, input == entryInput:
			restored.Fields = append(restored.Fields, "spec."+input)
		case s.reads(input) && before.reads(input):
			outside = append(outside, "the change to "+input)
		}
	}
	if restored.Fields != nil { // Otherwise nothing that was undone changes, and so the rollback goes on holding.
		restored.Remaining = outside
	}
	return restored, nil
}

func (s *ResolvedSpec) reads(source string) bool {
	return slices.ContainsFunc(s.addon.Spec.ValuesFrom, func(from v1.ValuesSource) bool { return s.sourceName(from) == source })
}
