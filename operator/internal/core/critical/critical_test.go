package critical

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/trial"
)

func tree(t *testing.T, text string) (parsed field.Tree) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestAnObjectIsCriticalByItsKindAndInMoreThanItsLabels(t *testing.T) {
	webhook := object.Named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "a")
	for _, test := range []struct {
		id               object.ID
		live, next, want string
	}{
		{webhook, "", "webhooks: [a]", "it adds ValidatingWebhookConfiguration a"},
		{webhook, "webhooks: [a]", "{metadata: {labels: {a: b}}, webhooks: [a]}", ""},
		{object.Named("networking.k8s.io/v1", "NetworkPolicy", "n", "a"), "spec: 1", "", "it removes NetworkPolicy n/a"},
		{object.Named("apiregistration.k8s.io/v1", "APIService", "", "a"), "spec: 1", "spec: 2", "it changes APIService a"},
		{object.Core("ConfigMap", "n", "a"), "data: 1", "data: 2", ""},
	} {
		if got := OfObject(trial.Object{ID: test.id, Live: tree(t, test.live), Next: tree(t, test.next)}); got != test.want {
			t.Errorf("%s from %q to %q: got %q, want %q", test.id, test.live, test.next, got, test.want)
		}
	}
}

func TestAWorkloadIsCriticalIfTheClusterReliesOnItBeforeOrAfter(t *testing.T) {
	fronts := []Front{
		{Namespace: "n", Of: "a Service with no selector"},
		{Namespace: "other", Selector: labels.Set{"app": "web"}, Of: "another namespace"},
		{Namespace: "n", Selector: labels.Set{"app": "dns"}, Of: "cluster DNS"},
	}
	for template, want := range map[string]string{
		"{metadata: {labels: {app: web}}}":                  "",
		"{metadata: {labels: {app: dns}}}":                  "it changes Deployment n/a, which serves cluster DNS",
		"{spec: {hostNetwork: true}}":                       "it changes Deployment n/a, which is on the host's network",
		"{spec: {priorityClassName: system-node-critical}}": "it changes Deployment n/a, which has the priority system-node-critical",
	} {
		id := object.Named("apps/v1", "Deployment", "n", "a")
		with := tree(t, "spec: {template: "+template+"}")
		without := tree(t, "spec: {}")
		for _, workload := range []trial.Object{{ID: id, Live: with, Next: without}, {ID: id, Live: without, Next: with}} {
			if got := OfWorkload(trial.Change{Workload: workload}, fronts); got != want {
				t.Errorf("%s: got %q, want %q", template, got, want)
			}
		}
	}
}
