package status

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func TestTheTableSaysAllThatMatters(t *testing.T) {
	deployment := v1.ObjectRef{Kind: "Deployment", Namespace: "kube-system", Name: "coredns"}
	dns := v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: "coredns"}, Status: v1.AddonStatus{
		Revision:  3,
		Chart:     &v1.ChartStatus{Name: "coredns", Version: "1.0.0", AppVersion: "1.13.1", NewerVersion: "1.1.0"},
		Yielded:   []v1.YieldedField{{Object: deployment, Path: ".spec.replicas", To: "HorizontalPodAutoscaler dns"}},
		Contested: []v1.ContestedField{{Object: deployment, Path: ".spec.paused", Managers: []string{"a\x1b[2J", "b"}}},
		Conditions: []metav1.Condition{
			{Type: v1.ConditionReady, Status: metav1.ConditionTrue},
			{Type: v1.ConditionDrifted, Status: metav1.ConditionTrue, Message: "ConfigMap coredns: .data"},
		},
	}}
	cni := v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: "cni"}, Status: v1.AddonStatus{Conditions: []metav1.Condition{
		{Type: v1.ConditionStalled, Status: metav1.ConditionTrue, Reason: "ChartUnavailable", Message: "there is no such chart"},
	}}}
	items := Items([]cluster.Answer[view.Snapshot]{
		{Context: "eu", Value: view.Snapshot{Addons: []v1.Addon{cni, dns}, Freshness: view.Freshness{Operator: view.Down, Stale: "no operator holds the Lease"}}},
		{Context: "new"},
		{Context: "us", Err: errors.New("connection refused")},
	}, false)

	var out strings.Builder
	if err := (Printer{Out: &out, Err: &out, Fleet: true}).Print(items); err != nil {
		t.Fatal(err)
	}
	want := `CONTEXT  NAME     STATE            REVISION  CHART          APP
eu       cni      Stalled (stale)  -         -              -
  ChartUnavailable: there is no such chart
eu       coredns  Ready (stale)    3         coredns 1.0.0  1.13.1
  Contested: a\x1b[2J and b keep changing .spec.paused of Deployment kube-system/coredns back and
    forth
  Drifted: ConfigMap coredns: .data
  Yielded: .spec.replicas of Deployment kube-system/coredns, to HorizontalPodAutoscaler dns
  Newer: built-in chart coredns 1.1.0 is available; set spec.chart.version to upgrade
new      -        Missing          -         -              -
  NoAddons: the cluster has no Addons
us       -        Unknown          -         -              -
  NoAnswer: connection refused
Warning: the status of eu may be stale: no operator holds the Lease.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
	if got := Report(items, true).Code(); got != exit.Unknown {
		t.Errorf("exit %d, want %d", got, exit.Unknown)
	}
}
