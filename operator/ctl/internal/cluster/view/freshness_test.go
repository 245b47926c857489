package view

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestALeaseLapsesAfterItsDuration(t *testing.T) {
	now := time.Now()
	for _, test := range []struct {
		holder string
		age    time.Duration
		want   string
	}{
		{"pod_1", 14 * time.Second, ""},
		{"pod_1", -time.Minute, ""},
		{"pod_1", 3 * time.Minute, "the operator last renewed its Lease 3m ago"},
		{"", time.Second, "no operator holds the Lease"},
	} {
		lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &test.holder, LeaseDurationSeconds: new(int32(15)), RenewTime: &metav1.MicroTime{Time: now.Add(-test.age)},
		}}
		if got := Lapsed(lease, now); got != test.want {
			t.Errorf("held by %q %s ago: %q, want %q", test.holder, test.age, got, test.want)
		}
	}
}
