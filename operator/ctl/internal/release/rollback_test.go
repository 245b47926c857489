package release

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func TestRollbackPicksItsTarget(t *testing.T) {
	revisions := stored{0: nil, 1: new(int64(0)), 2: new(int64(1)), 3: new(int64(1)), 9: new(int64(8))}
	for name, test := range map[string]struct {
		current int64
		to      *int64
		want    int64
		code    exit.Code
	}{
		"past one that failed":     {current: 3, want: 1},
		"to what was adopted":      {current: 1, want: 0},
		"nothing earlier":          {current: 0, code: exit.No},
		"the earlier one is lost":  {current: 9, code: exit.No},
		"asked for, though failed": {current: 3, to: new(int64(2)), want: 2},
		"asked for, not stored":    {current: 3, to: new(int64(7)), code: exit.Usage},
		"asked for, and current":   {current: 3, to: new(int64(3)), code: exit.Usage},
	} {
		got, err := revisions.target(&v1.Addon{Status: v1.AddonStatus{Revision: test.current}}, test.to)
		if got != test.want || exit.CodeOf(err) != test.code {
			t.Errorf("%s: revision %d, %v; want %d and exit %d", name, got, err, test.want, test.code)
		}
	}
}

func TestRollbackGoesByTheNewestRevisionWhileTheStatusTrails(t *testing.T) {
	revisions := stored{1: nil, 2: new(int64(1)), 3: new(int64(1)), 4: new(int64(3))}
	trailing := &v1.Addon{Status: v1.AddonStatus{Revision: 3, RolledBackTo: new(int64(1))}}
	if got, err := revisions.target(revisions.catchUp(trailing), nil); got != 3 || err != nil {
		t.Errorf("revision %d, %v; want 3", got, err)
	}
}
