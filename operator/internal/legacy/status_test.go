package legacy

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestBallastStatusBecomesTheLegacyOne(t *testing.T) {
	const (
		ready   = "conditions: [{type: Ready, status: 'True'}]"
		working = "conditions: [{type: Ready, status: 'False', message: rolling}]"
		waiting = "waiting for the Ballast Addon coredns"
	)
	edited, deleted, taken := addonOf(t, coreDNS), addonOf(t, coreDNS), installedAddon(t, coreDNS)
	deleted.DeletionTimestamp = new(metav1.Now())
	for name, tc := range map[string]struct {
		legacy Addon
		addon  string
		fault  error
		want   Status
	}{
		"ready":               {edited, "status: {" + ready + "}", nil, Status{Installed, true, "", 1}},
		"working":             {edited, "status: {" + working + "}", nil, Status{Installing, false, "rolling", 1}},
		"being taken over":    {taken, "status: {" + working + "}", nil, taken.Status},
		"an older generation": {edited, "{metadata: {generation: 2}, status: {observedGeneration: 1, " + ready + "}}", nil, Status{Installing, false, waiting, 1}},
		"an older Secret":     {edited, "status: {sources: [{name: legacy-coredns, resourceVersion: '6'}], " + ready + "}", nil, Status{Installing, false, waiting, 1}},
		"a retry not yet seen": {
			edited, "{metadata: {annotations: {ballast.sh/retry: x}}, status: {" + ready + "}}", nil, Status{Installing, false, waiting, 1},
		},
		"suspended": {edited, "{spec: {suspend: true}, status: {" + working + "}}", nil, Status{Installing, false, "the Ballast Addon coredns is suspended", 1}},
		"unhealthy, even while suspended": {
			taken, "{spec: {suspend: true}, status: {conditions: [{type: Ready, status: 'False', reason: Unhealthy, message: no pods}]}}", nil,
			Status{Installed, false, "no pods", 1},
		},
		"stalled on a value": {
			taken, "status: {conditions: [{type: Ready, status: 'False'}, {type: Stalled, status: 'True', message: 'at templates/corefile: autoscaler.max is low'}]}", nil,
			Status{InstallError, false, "at templates/corefile: autoscaler.max is low (param MaxReplicas sets autoscaler.max)", 1},
		},
		"a bad param, while it runs on": {edited, "status: {" + ready + "}", errors.New("param x"), Status{InstallError, true, "param x", 1}},
		"an unknown param":              {addonOf(t, coreDNS+params("x", "y")), "status: {" + ready + "}", nil, Status{Installed, true, "ignored: param x", 1}},
		"deleted":                       {deleted, "status: {" + working + "}", nil, Status{Uninstalling, false, "rolling", 1}},
		"deleted, and stuck": {
			deleted, "status: {conditions: [{type: Ready, status: 'False'}, {type: Stalled, status: 'True', message: refused}]}", nil,
			Status{UninstallError, false, "refused", 1},
		},
	} {
		addon := unmarshal[v1.Addon](t, tc.addon)
		addon.Name, addon.Labels = "coredns", map[string]string{DrivenLabel: "true"}
		got := (&cluster{addon: &addon}).link(t, tc.legacy).Status(tc.legacy, "7", tc.fault)
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBridgeHoldsBackWhileTheOldOperatorMayAct(t *testing.T) {
	const (
		stopped = "Deployment: {spec: {replicas: 0}}\n"
		pod     = "metadata: {name: p, ownerReferences: [{kind: ReplicaSet, controller: true, name: pf9-addon-operator-5d8f}]}"
	)
	noted := func(record string) string {
		return "Deployment: {spec: {replicas: 0}, metadata: {annotations: {ballast.sh/migration: '" + record + "'}}}"
	}
	for operator, want := range map[string]string{
		"{}":             "",
		stopped:          "",
		"Deployment: {}": "Deployment pf9-addons/pf9-addon-operator wants pods",
		"Deployment: {spec: {replicas: 0}, status: {replicas: 1}}": "Deployment pf9-addons/pf9-addon-operator still has pods",
		stopped + "Pods: [{" + pod + "}]":                          "Pod pf9-addons/p has not ended",
		"Pods: [{" + pod + "}]":                                    "Pod pf9-addons/p has not ended",
		"Pods: [{" + pod + ", status: {phase: Failed}}]":           "",
		"Pods: [{metadata: {name: pf9-addon-operator-debug}}]":     "",
		noted(`{"version":1}`):                                     "",
		noted(`{"version":1,"undoing":true}`):                      "the migration is being undone",
		noted(`{"version":2}`):                                     "annotation ballast.sh/migration of Deployment pf9-addons/pf9-addon-operator is damaged or from a newer Ballast",
	} {
		if got := unmarshal[Operator](t, operator).Hold(); got != want {
			t.Errorf("%s: got %q, want %q", operator, got, want)
		}
	}
}

func TestMigrationsOfEachVersionAreRead(t *testing.T) {
	const sample = `{"version":1,"replicas":2,"before":{"uid":{"generation":3,"status":{"phase":"Installed","healthy":true,"observedGeneration":3}}},"undoing":true,"release":["coredns"]}`
	got, err := unmarshal[Operator](t, "Deployment: {metadata: {annotations: {ballast.sh/migration: '"+sample+"'}}}").Migration()
	want := &Migration{1, 2, map[string]Before{"uid": {3, Status{Installed, true, "", 3}}}, true, []string{"coredns"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
}
