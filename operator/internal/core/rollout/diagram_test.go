package rollout

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/store/progress"
)

// TestTheStateDiagramHasTheTransitionsThatDecideMakes compares the arrows between phases in the docs with those that are taken by
// a revision with hooks, checks, a trial and a soak, and by one with none. The diagram leaves to its text that a new revision or an uninstall can begin in any phase.
func TestTheStateDiagramHasTheTransitionsThatDecideMakes(t *testing.T) {
	phases := progress.Phase("").Later()
	taken := map[string]bool{}
	everything := []func(*scene){withHooks("pre-upgrade", "post-upgrade"), withCheck(), withTrial, withSoak, withWorkload}
	for _, edits := range [][]func(*scene){nil, everything, append(everything, leftover), append(everything, withCanary)} {
		s := at("", edits...)
		s.State = progress.State{}.Apply(startOf(s.Facts))
		from := s.State.Phase
		taken["[*] --> "+string(from)] = true
		for range 2 * time.Minute / time.Second {
			s.Now = s.Now.Add(time.Second)
			for _, step := range s.reconcile() {
				if to := progress.Phase(step[1:]); slices.Contains(phases, to) {
					taken[string(from)+" --> "+string(to)], from = true, to
				}
			}
		}
	}
	for _, from := range phases[:len(phases)-1] {
		if s := at(from, newSpec); !slices.Contains(s.reconcile(), "Start") {
			t.Errorf("no new revision starts in phase %s", from)
		}
		if s := at(from, deleted); s.reconcile() == nil || s.State.Phase != progress.Deleting {
			t.Errorf("no uninstall starts in phase %s", from)
		}
	}
	taken["Complete --> Deleting"] = true

	docs, err := os.ReadFile("../../../../docs/contributing/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	drawn := regexp.MustCompile(`\S+ --> \w+`).FindAllString(string(docs), -1)
	slices.Sort(drawn)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(taken)), drawn); diff != "" {
		t.Errorf("the arrows (-taken +drawn):\n%s", diff)
	}
}
