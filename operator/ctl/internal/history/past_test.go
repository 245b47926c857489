package history

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/store"
)

func TestAnAddonThatWasSuspendedIsShownSoFromTheLog(t *testing.T) {
	suspended := metav1.Condition{Type: v1.ConditionSuspended, Status: metav1.ConditionTrue}
	addon := reported("dns", store.State{Status: &v1.AddonStatus{ObservedGeneration: 1, Conditions: []metav1.Condition{suspended}}})
	if got := view.Of(&addon, view.Freshness{}).Result; got.State != output.Suspended {
		t.Errorf("got %+v, want %s", got, output.Suspended)
	}
}
