package charts_test

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/charts"
)

var renderer = addons.NewRenderer()

// scene is what a built-in chart is rendered for.
type scene struct {
	chart, values string
	// kube defaults to a current version.
	kube string
	// live holds YAML by "Kind/name", or by "Kind/" for a list.
	live map[string]string
}

func (s scene) lookup(_ context.Context, _, kind, _, name string) ([]byte, error) {
	if text, found := s.live[kind+"/"+name]; found {
		return yaml.YAMLToJSON([]byte(text))
	}
	return nil, nil
}

func (s scene) try(t *testing.T) ([]addons.Object, error) {
	t.Helper()
	all := charts.Builtin()
	i := slices.IndexFunc(all, func(c charts.Chart) bool { return c.Name == s.chart })
	archive, err := addons.Pack(all[i].Files)
	if err != nil {
		t.Fatal(err)
	}
	values, err := yaml.YAMLToJSON([]byte(cmp.Or(s.values, "{}")))
	if err != nil {
		t.Fatal(err)
	}
	output, err := renderer.Render(t.Context(), addons.Input{
		Archive: archive, Values: values, Namespace: "kube-system", ReleaseName: s.chart, Revision: 1,
		Cluster: addons.Cluster{Version: cmp.Or(s.kube, "v1.34.3")}, Lookup: s.lookup,
	})
	return output.Objects, err
}

// rendered returns one object of the scene's render, or nil if there is none.
func rendered[T any](t *testing.T, s scene, kind, name string) *T {
	t.Helper()
	objects, err := s.try(t)
	if err != nil {
		t.Fatalf("values %q: %v", s.values, err)
	}
	i := slices.IndexFunc(objects, func(o addons.Object) bool { return o.Ref.Kind == kind && o.Ref.Name == name })
	if i < 0 {
		return nil
	}
	object := new(T)
	if err := json.Unmarshal(objects[i].JSON, object); err != nil {
		t.Fatal(err)
	}
	return object
}

func (s scene) pod(t *testing.T) corev1.PodTemplateSpec {
	t.Helper()
	return rendered[appsv1.Deployment](t, s, "Deployment", s.chart).Spec.Template
}

func TestAPodThatToleratesTheControlPlaneToleratesBothOfItsTaints(t *testing.T) {
	for name, s := range map[string]scene{
		"coredns": {chart: "coredns"}, "kube-dns-autoscaler": {chart: "coredns"}, "metrics-server": {chart: "metrics-server"},
		"cluster-autoscaler": {chart: "cluster-autoscaler", values: "{cloud: aws, clusterName: a}"},
	} {
		tolerations := rendered[appsv1.Deployment](t, s, "Deployment", name).Spec.Template.Spec.Tolerations
		tolerates := func(role string) bool {
			return slices.Contains(tolerations, corev1.Toleration{Key: "node-role.kubernetes.io/" + role, Effect: corev1.TaintEffectNoSchedule})
		}
		if tolerates("control-plane") != tolerates("master") {
			t.Errorf("%s tolerates only %v", name, tolerations)
		}
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	const aws = "cloud: aws\nclusterName: prod\n"
	const standard = "cloud: azure\nnodeGroups: [{name: a, min: 1, max: 2}]\n" +
		"azure: {subscriptionID: s, resourceGroup: g, identity: managed, vmType: standard, "
	for _, test := range []struct{ chart, values, want string }{
		{"coredns", "replica: 3", "replica"},
		{"coredns", "autoscaler: {maximum: 3}", "maximum"},
		{"coredns", "resources: {limit: {memory: 1Gi}}", "limit"},
		{"coredns", "resources: {limits: {memory: 1GB}}", "memory"},
		{"coredns", "tolerations: [{kee: a}]", "kee"},
		{"coredns", "resources: {limits: {memroy: 1Gi}}", `"memroy" is not allowed as a key`},
		{"coredns", "image: {tag: 1.10}", "tag"},
		{"coredns", "image: null", "image"},
		{"coredns", "clusterIP: 10.96.0.300", "clusterIP"},
		{"coredns", `clusterDomain: "local {\n}"`, "clusterDomain"},
		{"coredns", `upstreams: ["192.0.2.1\nlog"]`, "upstreams"},
		{"coredns", `upstreams: ["192.0.2.1\n"]`, "upstreams"},
		{"coredns", `stubDomains: {"a {\n}\nb": [192.0.2.1]}`, "stubDomains"},
		{"coredns", `stubDomains: {".": [192.0.2.1]}`, "stubDomains"},
		{"coredns", `stubDomains: {a: ["192.0.2.1 {"]}`, "stubDomains"},
		{"coredns", `stubDomains: {a: ["{$HOME}"]}`, "stubDomains"},
		{"coredns", "stubDomains: {a: []}", "stubDomains"},
		{"coredns", "stubDomains: {cluster.local: [192.0.2.1]}", "would take the queries"},
		{"coredns", "{clusterDomain: k8s.Corp., stubDomains: {corp: [192.0.2.1]}}", "would take the queries"},
		{"coredns", "hosts: [{ip: import, hostnames: [a]}]", "hosts"},
		{"coredns", "hosts: [{ip: 192.0.2.300, hostnames: [a]}]", "hosts"},
		{"coredns", "hosts: [{ip: 'fd00:7', hostnames: [a]}]", "hosts"},
		{"coredns", `hosts: [{ip: 192.0.2.1, hostnames: ["a\n}"]}]`, "hostnames"},
		{"coredns", "hosts: [{ip: 192.0.2.1, hostnames: []}]", "hostnames"},
		{"coredns", "{corefile: mine, upstreams: [192.0.2.1]}", "upstreams has no effect"},
		{"coredns", "{corefile: mine, stubDomains: {a: [192.0.2.1]}}", "stubDomains has no effect"},
		{"coredns", "{corefile: mine, hosts: [{ip: 192.0.2.1, hostnames: [a]}]}", "hosts has no effect"},
		{"coredns", "{corefile: kubernetes cluster.local, clusterDomain: corp.test}", "clusterDomain has no effect"},
		{"coredns", "autoscaler: {min: 5, max: 3}", "autoscaler.max"},
		{"coredns", "autoscaler: {coresPerReplica: 0, nodesPerReplica: 0}", "cannot both be 0"},
		{"coredns", "{secondaryClusterIP: 'fd00::a', service: {ipFamilyPolicy: SingleStack}}", "secondaryClusterIP"},
		{"metrics-server", "resizer: {enable: true}", "enable"},
		{"metrics-server", "hostNetwork: true", "10250"},
		{"metrics-server", "tls: {caBundle: pem}", "tls.secretName"},
		{"cluster-autoscaler", "", "cloud is required"},
		{"cluster-autoscaler", "cloud: aws", "nothing to scale"},
		{"cluster-autoscaler", aws + "aws: {regoin: a}", "regoin"},
		{"cluster-autoscaler", aws + "nodeGroups: [{name: a, min: 3, max: 2}]", "nodeGroups[0].max"},
		{"cluster-autoscaler", "{cloud: gce, clusterName: prod}", "GCE"},
		{"cluster-autoscaler", "{cloud: azure, clusterName: prod, azure: {subscriptionID: a, resourceGroup: b}}", "azure.tenantID"},
		{"cluster-autoscaler", standard + "deployment: d}", "standard needs"},
		{"cluster-autoscaler", standard + `deploymentParameters: '{"parameters": {"a": {}}}'}`, "standard needs"},
		{"cluster-autoscaler", standard + "deployment: d, deploymentParameters: /a/path}", "must be the text"},
		{"cluster-autoscaler", standard + `deployment: d, deploymentParameters: '{"a": {}}'}`, "must be the text"},
		{"cluster-autoscaler", standard + `deployment: d, deploymentParameters: '[]'}`, "must be the text"},
	} {
		if _, err := (scene{chart: test.chart, values: test.values}).try(t); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s with %q: got %v, want an error that says %q", test.chart, test.values, err, test.want)
		}
	}
}
