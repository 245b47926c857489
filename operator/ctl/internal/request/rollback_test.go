package request

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/exit"
)

func TestRollbackPicksItsTarget(t *testing.T) {
	revisions := stored{0: true, 1: true, 2: false, 3: true, 4: true}
	for name, test := range map[string]struct {
		status v1.AddonStatus
		to     *int64
		want   int64
		code   exit.Code
	}{
		"past one that failed":      {status: v1.AddonStatus{Revision: 3}, want: 1},
		"to what was adopted":       {status: v1.AddonStatus{Revision: 1}, want: 0},
		"further back the 2nd time": {status: v1.AddonStatus{Revision: 4, RolledBackTo: new(int64(1))}, want: 0},
		"nothing earlier":           {status: v1.AddonStatus{Revision: 4, RolledBackTo: new(int64(0))}, code: exit.No},
		"asked for, though failed":  {status: v1.AddonStatus{Revision: 3}, to: new(int64(2)), want: 2},
		"asked for, not stored":     {status: v1.AddonStatus{Revision: 3}, to: new(int64(9)), code: exit.Usage},
		"asked for, and current":    {status: v1.AddonStatus{Revision: 3}, to: new(int64(3)), code: exit.Usage},
	} {
		got, err := revisions.target(&v1.Addon{Status: test.status}, test.to)
		if got != test.want || exit.CodeOf(err) != test.code {
			t.Errorf("%s: revision %d, %v; want %d and exit %d", name, got, err, test.want, test.code)
		}
	}
}
