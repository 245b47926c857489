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

func TestAnOperatorWhoseClockIsBehindIsUpWhileItRenews(t *testing.T) {
	start := time.Now()
	var renewals Renewals
	for _, step := range []struct {
		at, renewed time.Duration
		holder      string
		want        Liveness
	}{
		{0, 0, "pod_1", Down},
		{3 * time.Second, 2 * time.Second, "pod_1", Up},
		{17 * time.Second, 2 * time.Second, "pod_1", Up},
		{19 * time.Second, 2 * time.Second, "pod_1", Down},
		{21 * time.Second, 20 * time.Second, "", Down},
	} {
		lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &step.holder, LeaseDurationSeconds: new(int32(15)), RenewTime: &metav1.MicroTime{Time: start.Add(step.renewed - time.Hour)},
		}}
		if got := renewals.Correct(Freshness{Operator: Down, Lease: lease}, start.Add(step.at)); got.Operator != step.want {
			t.Errorf("after %s: %s, want %s", step.at, got.Operator, step.want)
		}
	}
}
