package waves

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/internal/core/names"
)

func TestAnUndoGoesBackToWhatLastPassed(t *testing.T) {
	for name, test := range map[string]struct {
		mark         string
		rolledBackTo *int64
		want         int64
	}{
		"the last change passed":          {want: 20},
		"it did not pass":                 {mark: "generation=5 revision=18", want: 18},
		"the last release marked it":      {mark: "0a1b2c3d generation=5 revision=18", want: 18},
		"it was undone":                   {mark: "generation=5 revision=18", rolledBackTo: new(int64(18)), want: 20},
		"someone has changed the spec":    {mark: "generation=4 revision=18", want: 20},
		"that revision will soon be gone": {mark: "generation=5 revision=13", want: 20},
	} {
		live := &v1.Addon{Status: v1.AddonStatus{Revision: 20, HealthyRevision: new(int64(20)), RolledBackTo: test.rolledBackTo}}
		live.Generation = 5
		live.Annotations = map[string]string{names.RolloutAnnotation: test.mark}
		if got, _ := nextMark(files.Comparison{Live: live, SpecDiffers: true}, true); got != (mark{generation: 6, revision: test.want}) {
			t.Errorf("%s: got %+v, want revision %d", name, got, test.want)
		}
	}
}
