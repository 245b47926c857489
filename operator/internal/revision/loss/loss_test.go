package loss

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/object"
)

func manifest(apiVersion, kind, namespace, name, content string) object.Manifest {
	data, err := yaml.YAMLToJSON([]byte("{" + content + "}"))
	if err != nil {
		panic(err)
	}
	return object.Manifest{ID: object.Named(apiVersion, kind, namespace, name), JSON: data}
}

func deployment(name, pod string) object.Manifest {
	return manifest("apps/v1", "Deployment", "ns", name, "spec: {template: {metadata: {labels: {app: "+name+"}}, spec: {containers: [{name: a}], "+pod+"}}}")
}

func service(name string, port int) object.Manifest {
	return manifest("v1", "Service", "ns", name, fmt.Sprintf("spec: {selector: {app: web}, ports: [{port: %d}]}", port))
}

const rbac = "rbac.authorization.k8s.io/v1"

func role(name, verbs string) object.Manifest {
	return manifest(rbac, "ClusterRole", "", name, "rules: [{apiGroups: [''], resources: [pods], verbs: ["+verbs+"]}]")
}

func binding(namespace, name, role, account string) object.Manifest {
	kind := "RoleBinding"
	if namespace == "" {
		kind = "ClusterRoleBinding"
	}
	return manifest(rbac, kind, namespace, name, "roleRef: {kind: ClusterRole, name: "+role+"}, subjects: [{kind: ServiceAccount, namespace: ns, name: "+account+"}]")
}

func TestLosses(t *testing.T) {
	type objects = []object.Manifest
	web, secret := deployment("web", "serviceAccountName: web"), manifest("v1", "Secret", "ns", "key", "")
	old := objects{binding("", "old", "old", "web"), role("old", "get, list")}
	for name, test := range map[string]struct {
		prune Prune
		// want says of each lost object, by its kind, whether that is an outage.
		want map[string]bool
	}{
		"a workload's only Service":   {Prune{Deleted: objects{service("a", 80)}, Rendered: objects{web, service("b", 80)}}, map[string]bool{"Service": true}},
		"one of its Services":         {Prune{objects{service("a", 80)}, objects{web}, objects{service("b", 80)}}, map[string]bool{"Service": false}},
		"a Service with its workload": {Prune{Deleted: objects{service("a", 80), web}}, map[string]bool{"Service": false}},
		"DNS with its workload":       {Prune{Deleted: objects{service("a", 53), web}}, map[string]bool{"Service": true}},

		"all rights":                    {Prune{Deleted: old, Rendered: objects{web}}, map[string]bool{"ClusterRoleBinding": true}},
		"the role of a binding":         {Prune{Deleted: old[1:], Rendered: objects{web, old[0]}}, map[string]bool{"ClusterRole": true}},
		"rights under a new name":       {Prune{Deleted: old, Rendered: objects{web, binding("", "new", "new", "web"), role("new", "'*'")}}, nil},
		"fewer rights":                  {Prune{Deleted: old, Rendered: objects{web, binding("", "new", "new", "web"), role("new", "get")}}, map[string]bool{"ClusterRoleBinding": false}},
		"rights in one namespace":       {Prune{Deleted: old[:1], Rendered: objects{web, binding("ns", "new", "old", "web"), old[1]}}, map[string]bool{"ClusterRoleBinding": false}},
		"rights with their workload":    {Prune{Deleted: append(objects{web}, old...), Live: objects{web}}, nil},
		"a neighbour's default account": {Prune{Deleted: objects{binding("", "old", "old", "default")}, Live: objects{deployment("other", "")}}, nil},

		"an account":      {Prune{Deleted: objects{manifest("v1", "ServiceAccount", "ns", "web", "")}, Rendered: objects{web}}, map[string]bool{"ServiceAccount": true}},
		"its pull secret": {Prune{Deleted: objects{secret}, Rendered: objects{web, manifest("v1", "ServiceAccount", "ns", "web", "imagePullSecrets: [{name: key}]")}}, map[string]bool{"Secret": true}},
		"an optional projection": {
			Prune{Deleted: objects{secret}, Rendered: objects{deployment("web", "volumes: [{projected: {sources: [{secret: {name: key, optional: true}}]}}]")}},
			map[string]bool{"Secret": false},
		},
		"what only the old pods mount": {Prune{objects{secret}, objects{web}, objects{deployment("web", "volumes: [{secret: {secretName: key}}]")}}, nil},
	} {
		var got map[string]bool
		for _, lost := range test.prune.Losses() {
			if got == nil {
				got = map[string]bool{}
			}
			got[lost.Object.Kind] = lost.Outage
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
