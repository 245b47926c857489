package removal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/object"
)

// live takes more members for the object's metadata, and for the object.
func live(t *testing.T, apiVersion, kind, name, metadata, rest string) *object.Live {
	t.Helper()
	data, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{metadata: {namespace: ns, name: %s, %s}, %s}", name, metadata, rest))
	if err != nil {
		t.Fatal(err)
	}
	read, err := object.Read(object.Named(apiVersion, kind, "ns", name), data)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestAnObjectGoesBeforeWhatItNeedsInOrderToGo(t *testing.T) {
	const held = "finalizers: [example.com/tidy]"
	objects := []*object.Live{
		live(t, "v1", "ServiceAccount", "account", "", ""),
		live(t, "v1", "Secret", "collected", "finalizers: [foregroundDeletion]", ""),
		live(t, "rbac.authorization.k8s.io/v1", "Role", "held-role", held, ""),
		live(t, "v1", "Service", "balancer", held, ""),
		live(t, "apps/v1", "Deployment", "operator", "", ""),
		live(t, "apps/v1", "Deployment", "held-operator", held, ""),
		live(t, "apiregistration.k8s.io/v1", "APIService", "v1.served.io", "", ""),
		live(t, "served.io/v1", "Thing", "aggregated", "", ""),
		live(t, "example.com/v1", "Gadget", "custom", "", ""),
		live(t, "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "webhook", "", ""),
	}
	var got []string
	for _, stage := range Order(objects, func(id object.ID) bool { return id.Group == "example.com" }) {
		var names []string
		for _, o := range stage {
			names = append(names, o.Name)
		}
		got = append(got, strings.Join(names, " "))
	}
	want := []string{"custom aggregated", "webhook v1.served.io", "balancer", "held-operator", "held-role", "operator collected account"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the stages (-want +got):\n%s", diff)
	}
}

func TestWhatTwoWorkloadsCannotBothHave(t *testing.T) {
	pod := func(ports, more string) string {
		return "spec: {template: {spec: {containers: [{ports: [" + ports + "]}], " + more + "}}}"
	}
	const dns, data = "{containerPort: 53, hostPort: 53}", "volumes: [{persistentVolumeClaim: {claimName: data-old-0}}]"
	for name, test := range map[string]struct{ holder, wanter, want string }{
		"a host port":            {pod(dns, ""), pod("{hostPort: 53, protocol: TCP}", ""), "[host port 53/TCP]"},
		"the host's network":     {pod("{containerPort: 53}", "hostNetwork: true"), pod(dns, ""), "[host port 53/TCP]"},
		"a sidecar's port":       {pod("", "initContainers: [{restartPolicy: Always, ports: ["+dns+"]}]"), pod(dns, ""), "[host port 53/TCP]"},
		"an init container's":    {pod("", "initContainers: [{ports: ["+dns+"]}]"), pod(dns, ""), "[]"},
		"a container's own port": {pod("{containerPort: 53}", ""), pod("{containerPort: 53}", ""), "[]"},
		"another protocol":       {pod(dns, ""), pod("{hostPort: 53, protocol: UDP}", ""), "[]"},
		"another address":        {pod("{hostPort: 53, hostIP: 10.0.0.1}", ""), pod("{hostPort: 53, hostIP: 10.0.0.2}", ""), "[]"},
		"every address":          {pod("{hostPort: 53, hostIP: 10.0.0.1}", ""), pod("{hostPort: 53, hostIP: 0.0.0.0}", ""), "[host port 53/TCP]"},
		"other nodes":            {pod(dns, "nodeSelector: {pool: a}"), pod(dns, "nodeSelector: {pool: b}"), "[]"},
		"some of the same nodes": {pod(dns, "nodeSelector: {pool: a}"), pod(dns, "nodeSelector: {zone: b}"), "[host port 53/TCP]"},
		"a claim":                {pod("", data), pod("", data), "[PersistentVolumeClaim ns/data-old-0]"},
		"a StatefulSet's claim":  {"spec: {volumeClaimTemplates: [{metadata: {name: data}}]}", pod("", data), "[PersistentVolumeClaim ns/data-old-0]"},
	} {
		manifest := func(name, rest string) object.Manifest {
			l := live(t, "apps/v1", "StatefulSet", name, "", rest)
			return object.Manifest{ID: l.ID, JSON: l.JSON}
		}
		if got := fmt.Sprint(Conflicts(manifest("old", test.holder), manifest("new", test.wanter))); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestOnlyAWorkingNodeAgentIsVital(t *testing.T) {
	for _, test := range []struct {
		kind, pod string
		ready     int
		want      bool
	}{
		{"DaemonSet", "hostNetwork: true", 1, true},
		{"DaemonSet", "priorityClassName: system-node-critical", 1, true},
		{"DaemonSet", "priorityClassName: high", 1, false},
		{"DaemonSet", "hostNetwork: true", 0, false},
		{"Deployment", "hostNetwork: true", 1, false},
	} {
		rest := fmt.Sprintf("spec: {template: {spec: {%s}}}, status: {numberReady: %d, readyReplicas: %[2]d}", test.pod, test.ready)
		if got := IsVital(live(t, "apps/v1", test.kind, "agent", "", rest)); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
