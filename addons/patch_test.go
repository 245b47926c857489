package addons_test

import (
	"testing"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

func patched(t *testing.T, documents string, patches ...v1.Patch) addons.Output {
	t.Helper()
	in := template(documents).input(t)
	in.Patches = patches
	return mustRender(t, in)
}

func TestStrategicMergeJoinsListsByKeyAndKeepsTheRest(t *testing.T) {
	const ports = "ports: [{containerPort: 53, name: tcp}, {containerPort: 53, protocol: UDP, name: udp}]"
	const args = `args: ["yes", "1", "1e3", "", "null", "0o7", "12:30", "2024-01-02", " a\nb\n"]`
	out := patched(t, deployment("volumes: [{name: v, emptyDir: {}}], hostname: h, containers: [{name: a, image: old, "+ports+", "+args+
		", env: [{name: E, value: first}, {name: E, value: last}]}, {name: b}, {name: c}]"),
		v1.Patch{Target: &v1.Target{Kind: "Deployment"}, Patch: `
metadata: {name: unused}
spec: {template: {spec: {hostname: null, containers: [{name: a, image: new, workingDir: "on"}, {name: b, $patch: delete}]}}}`})
	expectField(t, out.Objects[0].JSON, "", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: ns}, spec: {template: {spec: {
  volumes: [{name: v, emptyDir: {}}],
  containers: [{name: a, image: new, workingDir: "on", `+ports+`, `+args+`, env: [{name: E, value: last}]}, {name: c}]}}}}`)
}

func TestStrategicMergeKeepsAPortOnBothProtocols(t *testing.T) {
	out := patched(t, object("v1", "Service", "name: dns")+"spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}",
		v1.Patch{Target: &v1.Target{Kind: "Service"}, Patch: "spec: {ports: [{port: 53, protocol: UDP, nodePort: 30053}]}"})
	expectField(t, out.Objects[0].JSON, "spec.ports", "[{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP, nodePort: 30053}]")
}

func TestPatchesApplyInOrderToTheirTargets(t *testing.T) {
	out := patched(t, configMap("a", "{k: v}")+object("v1", "ConfigMap", "name: gone")+
		object("v1", "Secret", "name: s, annotations: {helm.sh/hook: pre-install}")+"stringData: {k: old}",
		v1.Patch{Patch: object("v1", "ConfigMap", "name: a") + "data: {added: one}\n" + object("v1", "ConfigMap", "name: gone") + "$patch: delete"},
		v1.Patch{Target: &v1.Target{Name: "a", Namespace: "ns"}, Patch: "- {op: move, from: /data/added, path: /data/a~1b}\n- {op: replace, path: /data/new, value: x}\n- {op: add, path: /data/k, value: 'no'}"},
		v1.Patch{Target: &v1.Target{Kind: "Secret"}, Patch: `[{"op": "replace", "path": "/stringData/k", "value": "new"}]`},
		v1.Patch{Target: &v1.Target{Kind: "DaemonSet"}, Patch: "spec: {}"})
	expect(t, names(out.Objects), []string{"ConfigMap ns/a"})
	expectField(t, out.Objects[0].JSON, "data", "{k: 'no', a/b: one, new: x}")
	expectField(t, out.Hooks[0].JSON, "data", "k: bmV3")
}

func TestPatchesKeepLargeIntegers(t *testing.T) {
	all := &v1.Target{}
	out := patched(t, object("example.com/v1", "Zone", "name: a")+"spec: {a: 9007199254740993}",
		v1.Patch{Target: all, Patch: "spec: {b: 1000000}"}, v1.Patch{Target: all, Patch: "[{op: add, path: /spec/c, value: 1000000}]"})
	expect(t, string(out.Objects[0].JSON), `{"apiVersion":"example.com/v1","kind":"Zone","metadata":{"name":"a"},"spec":{"a":9007199254740993,"b":1000000,"c":1000000}}`)
}

func TestBadPatchesSayWhichAndWhy(t *testing.T) {
	in := template(configMap("settings", "{}")).input(t)
	all := &v1.Target{}
	for words, patch := range map[string]v1.Patch{
		"matches no object (rendered: ConfigMap ns/settings)": {Target: &v1.Target{Name: "setings"}, Patch: "data: {}"},

		"a JSON patch needs a target":   {Patch: "[]"},
		"needs a target, or its own":    {Patch: "data: {}"},
		"it is empty":                   {Target: all, Patch: "# nothing"},
		"neither":                       {Target: all, Patch: "words"},
		"line 2 is indented with a tab": {Target: all, Patch: "data:\n\ta: b"},
		"cannot remove /data/absent":    {Target: all, Patch: "[{op: remove, path: /data/absent}]"},
		"cannot append /data":           {Target: all, Patch: "[{op: append, path: /data}]"},
		"has no metadata.name":          {Target: all, Patch: "[{op: remove, path: /metadata}]"},
	} {
		in.Patches = []v1.Patch{{Target: all, Patch: "data: {}"}, patch}
		expectRenderError(t, in, "RenderFailed", "spec.patches[1]", words)
	}
}
