package release

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestASoakCountsOnlyWhatALeaderHasWatched(t *testing.T) {
	now := time.Unix(1e9, 0)
	ago := func(seconds int) *metav1.MicroTime {
		return &metav1.MicroTime{Time: now.Add(-time.Duration(seconds) * time.Second)}
	}
	for name, test := range map[string]struct {
		ready, acquired, renewed int
		want                     string
	}{
		"long enough":           {61, 1000, 1, ""},
		"not yet":               {59, 1000, 0, "Soaking"},
		"by the reader's clock": {65, 1000, 10, "Soaking"},
		"under a new leader":    {1000, 30, 1, "Soaking"},
	} {
		lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("a"), LeaseDurationSeconds: new(int32(15)), AcquireTime: ago(test.acquired), RenewTime: ago(test.renewed),
		}}
		if got := soakUnderLease(ago(test.ready).Time, time.Minute, lease); got.Reason != test.want {
			t.Errorf("%s: got %+v, want %q", name, got, test.want)
		}
	}
}
