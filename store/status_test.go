package store

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestAStatusIsLoggedAsItsChanges(t *testing.T) {
	ready := []metav1.Condition{{Type: v1.ConditionReady}}
	before := State{Status: &v1.AddonStatus{Revision: 1, KubeVersion: "v1.34.3", HooksDone: []string{"migrate"}, Conditions: ready}}
	written := &v1.AddonStatus{Revision: 2, KubeVersion: "v1.34.3", Conditions: ready}
	changes := before.StatusChanges(written)
	const conditions = `[{"type":"Ready","status":"","lastTransitionTime":null,"reason":"","message":""}]`
	if diff := cmp.Diff(`{"conditions":`+conditions+`,"hooksDone":null,"revision":2}`, string(changes)); diff != "" {
		t.Errorf("the changes (-want +got):\n%s", diff)
	}
	after := before.Fold(Event{Type: Reported, Memo: Memo{StatusChanges: changes}})
	if diff := cmp.Diff(written, after.Status); diff != "" {
		t.Errorf("the status after them (-want +got):\n%s", diff)
	}
}
