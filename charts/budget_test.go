package charts_test

import (
	"testing"

	policyv1 "k8s.io/api/policy/v1"
)

func TestBudgetNeverHoldsBackALoneOrUnreadyPod(t *testing.T) {
	for chart, values := range map[string]string{"coredns": "", "metrics-server": "", "cluster-autoscaler": "{cloud: aws, clusterName: a}"} {
		for kube, knowsPolicy := range map[string]bool{"v1.24.17": false, "v1.27.1-eks-1234": true} {
			spec := rendered[policyv1.PodDisruptionBudget](t, scene{chart: chart, values: values, kube: kube}, "PodDisruptionBudget", chart).Spec
			allows := spec.UnhealthyPodEvictionPolicy != nil && *spec.UnhealthyPodEvictionPolicy == policyv1.AlwaysAllow
			if spec.MinAvailable != nil || spec.MaxUnavailable.IntValue() != 1 || allows != knowsPolicy {
				t.Errorf("%s on %s: %v", chart, kube, &spec)
			}
		}
	}
}

func TestBudgetIsLeftOutWhenAnotherSelectsThePods(t *testing.T) {
	for spec, leftOut := range map[string]bool{
		"selector: {matchLabels: {k8s-app: kube-dns}}":  true,
		"selector: {matchLabels: {component: adopted}}": true,
		"selector: {matchLabels: {team: dns}}":          true,
		"selector: {}":                                  true,
		"selector: {matchExpressions: [{key: k8s-app, operator: In, values: [kube-dns]}]}":  true,
		"selector: {matchExpressions: [{key: tier, operator: NotIn, values: [web]}]}":       true,
		"selector: {matchExpressions: [{key: k8s-app, operator: Exists}]}":                  true,
		"selector: {matchExpressions: [{key: k8s-app, operator: DoesNotExist}]}":            false,
		"selector: {matchExpressions: [{key: k8s-app, operator: In, values: [something]}]}": false,
		"selector: {matchLabels: {k8s-app: kube-dns, tier: ''}}":                            false,
		"maxUnavailable: 1": false,
	} {
		s := scene{chart: "coredns", values: "podLabels: {team: dns}", live: map[string]string{
			"Deployment/coredns":   "spec: {selector: {matchLabels: {component: adopted}}}",
			"PodDisruptionBudget/": "items: [{metadata: {name: coredns}, spec: {selector: {}}}, {metadata: {name: other}, spec: {" + spec + "}}]",
		}}
		if got := rendered[policyv1.PodDisruptionBudget](t, s, "PodDisruptionBudget", "coredns") == nil; got != leftOut {
			t.Errorf("beside a budget with %s: left out is %v, want %v", spec, got, leftOut)
		}
	}
}
