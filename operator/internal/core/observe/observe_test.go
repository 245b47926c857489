package observe

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store"
)

var id = object.Named("apps/v1", "Deployment", "a", "web")

// scene shows versions of a Deployment to an observer, as the controller does.
type scene struct {
	*testing.T
	Observer
	Facts

	told []string
}

func newScene(t *testing.T) *scene {
	return &scene{T: t, Facts: Facts{Now: time.Unix(1e9, 0), Manifest: object.Manifest{ID: id, JSON: []byte("{}")}, Revision: 1}}
}

func (s *scene) show(ready, desired int, annotations map[string]string) {
	var notes, entries []string
	for manager, value := range annotations {
		notes = append(notes, fmt.Sprintf("%q: %q", manager, value))
		entries = append(entries, fmt.Sprintf(`{"manager": %q, "time": %q, "fieldsV1": {"f:metadata": {"f:annotations": {"f:%[1]s": {}}}}}`, manager, s.Now.Format(time.RFC3339)))
	}
	var err error
	if s.Live, err = object.Read(id, fmt.Appendf(nil, `{"metadata": {"namespace": "a", "name": "web", "annotations": {%s}, "managedFields": [%s]},
		"spec": {"replicas": %d}, "status": {"readyReplicas": %d}}`, strings.Join(notes, ","), strings.Join(entries, ","), desired, ready)); err != nil {
		s.Fatal(err)
	}
	s.pass(0)
}

func (s *scene) pass(d time.Duration) {
	s.Now = s.Now.Add(d)
	events, _ := s.Observe(s.Facts)
	for _, e := range events {
		e.Time = s.Now
		if s.Log = s.Log.Fold(e); !e.Type.Bookkeeping() {
			s.told = append(s.told, strings.ReplaceAll(e.Message, "Deployment a/web", "it"))
		}
	}
}

func TestFieldsFromBeforeAnAdoptionAreNoEdit(t *testing.T) {
	s := newScene(t)
	s.Adopted = s.Now
	s.show(1, 1, map[string]string{"installer": "a"})
	s.pass(time.Minute)
	s.show(1, 1, map[string]string{"installer": "a", "kubectl": "b"})
	if diff := cmp.Diff([]string{"kubectl changed it."}, s.told); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyALossOfPodsAndItsEndAreTold(t *testing.T) {
	s := newScene(t)
	for _, count := range [][2]int{{0, 2}, {2, 2}, {2, 5}, {5, 5}, {5, 4}, {4, 4}, {1, 4}, {4, 4}, {4, 6}} {
		s.show(count[0], count[1], nil)
	}
	if diff := cmp.Diff([]string{"it has 1 of 4 pods ready.", "it has 4 of 4 pods ready."}, s.told); diff != "" {
		t.Error(diff)
	}
}

func TestMorePodsThanAreWantedAreNotToldAsAFraction(t *testing.T) {
	s := newScene(t)
	for _, count := range [][2]int{{8, 8}, {6, 8}, {9, 8}} {
		s.show(count[0], count[1], nil)
	}
	if diff := cmp.Diff([]string{"it has 6 of 8 pods ready.", "it has 9 pods ready, and wants 8."}, s.told); diff != "" {
		t.Error(diff)
	}
}

func TestFlappingPodsAreCoalescedAndTheWorstDipIsKept(t *testing.T) {
	s := newScene(t)
	for second := range 3600 {
		if second == 3000 {
			s.show(1, 4, nil)
		}
		s.show(3+second%2, 4, nil)
		s.pass(time.Second)
	}
	s.pass(time.Minute)
	if all := strings.Join(s.told, "\n"); len(s.told) > 75 || strings.Count(all, "down to 1.") != 1 || !strings.HasPrefix(s.told[len(s.told)-1], "it has 4 of 4") {
		t.Errorf("%d events:\n%s", len(s.told), all)
	}
	s.show(3, 4, nil)
	if s.show(0, 4, nil); s.told[len(s.told)-1] != "it has 0 of 4 pods ready." {
		t.Errorf("an outage had to wait: the last event is %q", s.told[len(s.told)-1])
	}
}

func TestABusyWriterIsCoalescedAndHoldsUpNobodyElse(t *testing.T) {
	s := newScene(t)
	for second := range 7200 {
		s.show(1, 1, map[string]string{"lock-holder": fmt.Sprint(second)})
		s.pass(time.Second)
	}
	s.show(1, 1, map[string]string{"lock-holder": "last", "person": "hello"})
	if last := s.told[len(s.told)-1]; len(s.told) > 20 || last != "person changed it." {
		t.Errorf("%d events, and the last is %q", len(s.told), last)
	}
	s.pass(time.Hour)
	told := len(s.told)
	s.Observer = Observer{} // After a restart, the log is all that there is.
	if s.pass(0); len(s.told) != told || s.told[told-1] != "lock-holder changed it." {
		t.Errorf("then came %q", s.told[told-1:])
	}
}

func TestAWorkloadThatIsMadeAgainAfterAPruneHasLostNoPods(t *testing.T) {
	for _, ready := range []int{0, 2} {
		s := newScene(t)
		for i := range 10 {
			s.show(4-i%2, 4, nil) // The last dip is held back.
		}
		s.Log = s.Log.Fold(store.Event{Type: store.Pruned, Object: store.Object(id.ObjectRef)})
		s.told = nil
		s.show(ready, 4, nil)
		s.pass(time.Hour)
		if s.told != nil {
			t.Errorf("with %d pods ready, it told %q", ready, s.told)
		}
	}
}
