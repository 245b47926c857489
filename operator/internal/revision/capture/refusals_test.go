package capture

import (
	"testing"

	"ballast.sh/ballast/operator/internal/core/field"
)

func TestAnAddedServiceSelectsThePodsOrIsRefused(t *testing.T) {
	for chart, label := range map[string]string{"coredns": "kube-dns", "metrics-server": "metrics-server"} {
		live := objects{}.render(t, Result{Chart: chart, Namespace: "kube-system"}, "")
		labels := field.Tree{"k8s-app": "other"}
		field.Set(live["Deployment/"+chart], field.Named("spec", "template", "metadata", "labels"), labels)
		field.Set(live["Service/"+label], field.Named("spec", "selector"), labels)
		delete(live, "Service/kube-dns-headless")
		want(t, chart+" beside its Service", nil, live.capture(t, chart).Refusals)

		delete(live, "Service/"+label)
		want(t, chart+" without its Service", true, len(live.capture(t, chart).Refusals) > 0)
	}
}
