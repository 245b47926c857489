package observe

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store"
)

// takeTurns has each manager set .spec.mode to its own name, a minute apart.
func (s *scene) takeTurns(rounds int, managers ...string) {
	for range rounds {
		for _, manager := range managers {
			live, err := object.Read(id, fmt.Appendf(nil, `{"spec": {"mode": %q}, "metadata": {"namespace": "a", "name": "web", "uid": "1",
				"managedFields": [{"manager": %[1]q, "fieldsV1": {"f:spec": {"f:mode": {}}}}]}}`, manager))
			if err != nil {
				s.Fatal(err)
			}
			s.Live = live.Tallied(s.Live, s.Now)
			s.pass(time.Minute)
		}
	}
}

func (s *scene) wantContested(when string, want ...string) {
	s.Helper()
	var got []string
	for _, f := range s.Log.Fights {
		got = append(got, f.Managers...)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s: %s", when, diff)
	}
}

func TestAFightBetweenOthersLastsWhileTheyGoOn(t *testing.T) {
	s := newScene(t)
	s.takeTurns(10, "a", field.Manager)
	s.wantContested("with Ballast as one side")
	s.takeTurns(100, "a", "b")
	s.wantContested("after hours of it", "a", "b")

	s.Observer = Observer{}
	s.Live = new(*s.Live)
	s.Live.Tally = nil
	s.pass(0)
	s.Log = s.Log.Fold(store.Event{Type: store.RevisionStarted})
	s.pass(59 * time.Minute)
	s.wantContested("after a restart and an upgrade", "a", "b")
	s.pass(time.Minute)
	s.wantContested("after a quiet hour")

	s.takeTurns(4, "a", "b")
	s.wantContested("once they are back", "a", "b")
	s.Ignored = []field.Path{field.Named("spec")}
	s.pass(0)
	s.pass(time.Minute)
	s.wantContested("once the path is ignored")
	s.takeTurns(1, "a", "b")
	s.wantContested("since they go on", "a", "b")
}
