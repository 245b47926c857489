package rollout

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

func TestTheClusterWinsOverALogThatDisagrees(t *testing.T) {
	status := func(revision int64, phase progress.Phase) *v1.AddonStatus {
		return &v1.AddonStatus{Revision: revision, Phase: string(phase), Conditions: []metav1.Condition{{Type: v1.ConditionReady}}}
	}
	// The log has written the status of revision 2, and gone on to revision 3.
	log := store.State{UID: "a", Progress: progress.State{Revision: 3, Phase: "Waiting"}, Status: status(2, progress.Complete)}
	afterGap := log.Fold(store.Event{Type: store.Gap})
	for name, test := range map[string]struct {
		log     store.State
		cluster Cluster
		want    string
	}{
		"the log is ahead of the status":    {log, Cluster{Status: status(2, progress.Complete), Newest: 3}, "[] 3 Waiting"},
		"a status was written, not logged":  {log, Cluster{Status: status(3, progress.Waiting), Newest: 3}, "[Reported] 3 Waiting"},
		"another operator has gone on":      {log, Cluster{Status: status(3, progress.Complete), Newest: 3}, "[Gap Recovered] 3 Complete"},
		"etcd is back at an older status":   {log, Cluster{Status: status(1, progress.Complete), Newest: 1}, "[Gap Recovered] 1 Complete"},
		"etcd is back before the revision":  {log, Cluster{Status: status(2, progress.Complete), Newest: 2}, "[Gap Recovered] 2 Complete"},
		"a Gap in which nothing happened":   {afterGap, Cluster{Status: status(2, progress.Complete), Newest: 3}, "[Recovered] 3 Waiting"},
		"a Gap in which much happened":      {afterGap, Cluster{Status: status(5, progress.Waiting), Newest: 5}, "[Recovered] 5 Waiting"},
		"the log is lost":                   {store.State{}, Cluster{Status: status(2, progress.Complete), Newest: 2}, "[Recovered] 2 Complete"},
		"the Addon is new":                  {store.State{}, Cluster{Status: &v1.AddonStatus{}}, "[] 0 "},
		"the Addon is restored from backup": {store.State{}, Cluster{Status: status(2, progress.Complete), Newest: 2, Inherited: true}, "[Gap Recovered] 2 Complete"},
	} {
		var types []store.Type
		for _, e := range Resume(test.log, test.cluster, time.Time{}) {
			e.Memo.UID = "a"
			test.log, types = test.log.Fold(e), append(types, e.Type)
		}
		if got := fmt.Sprint(types, " ", test.log.Progress.Revision, " ", test.log.Progress.Phase); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		if again := Resume(test.log, test.cluster, time.Time{}); again != nil {
			t.Errorf("%s: they still disagree: %+v", name, again)
		}
	}
}
