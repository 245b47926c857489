package e2e

import (
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// kubectlEdits are made with the real kubectl. Each changes a path that history must name, with its manager.
var kubectlEdits = []struct {
	args                          []string
	kind, jsonPath, right, edited string
	path, manager                 string
}{
	{[]string{"scale", "deployment/web", "--replicas=2"}, "Deployment", ".spec.replicas", "1", "2", ".spec.replicas", "kubectl"},
	{
		[]string{"set", "image", "deployment/web", "web=web:9"}, "Deployment", firstImage, "web:1", "web:9",
		`.spec.template.spec.containers[name="web"].image`, "kubectl-set",
	},
	{[]string{"edit", "configmap/web"}, "ConfigMap", ".data.colour", "red", "pink", ".data.colour", "kubectl-edit"},
}

func (h *harness) kubectlWithEditor(args []string) {
	h.t.Helper()
	cmd := h.command("kubectl", args...)
	cmd.Env = append(cmd.Env, "KUBE_EDITOR=sed -i.bak /colour:/s/red/pink/")
	h.run(cmd).wantCode(0)
}

func TestEditsAreRepairedAndNamed(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	for _, edit := range kubectlEdits {
		h.kubectlWithEditor(edit.args)
		change := a.waitChange(store.Repaired, edit.path)
		h.object(edit.kind, "web").wantField(edit.jsonPath, edit.right)
		wantSame(h, edit.path, []string{strings.Trim(string(change.From), `"`), strings.Trim(string(change.To), `"`), change.Manager},
			[]string{edit.edited, edit.right, edit.manager})
	}

	config := h.object("ConfigMap", "web")
	uid := config.field(".metadata.uid")
	h.kubectl("label", "configmap/web", v1.AddonLabel+"-")
	wantSame(h, "who removed the label", a.waitChange(store.Repaired, `.metadata.labels["ballast.sh/addon"]`).Manager, "unknown")
	config.wantField(".metadata.uid", uid)

	h.kubectl("delete", "configmap/web", "--wait=false")
	wantSame(h, "the last repair", a.waitEvents(store.Repaired, 5)[4].Cause, "Someone deleted it.")
	config.wantField(".data.colour", "red")
	h.addonctl("history", a.name).wantCode(0).wantOutput("kubectl-set", "web:9", ".spec.replicas")
}

func TestEditsAreOnlyReportedOnRequest(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withSpec("drift: Report"))
	mark := h.settle()
	for _, edit := range kubectlEdits {
		h.kubectlWithEditor(edit.args)
		wantSame(h, "who changed "+edit.path, a.waitChange(store.Drifted, edit.path).Manager, edit.manager)
		a.waitCondition(v1.ConditionDrifted, "", edit.path)
	}
	h.kubectl("label", "configmap/web", v1.AddonLabel+"-")
	a.waitCondition(v1.ConditionDrifted, "", v1.AddonLabel)
	h.kubectl("delete", "configmap/web")
	a.waitCondition(v1.ConditionDrifted, "", "ConfigMap "+h.namespace+"/web: deleted")
	h.wantNoObjectWrites(mark)

	a.update(withSpec("drift: Repair"))
	for _, edit := range kubectlEdits {
		h.object(edit.kind, "web").waitField(edit.jsonPath, edit.right)
	}
	a.waitNot(v1.ConditionDrifted)
}

func TestReportedDriftEndsWhenItIsUndoneByHand(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withSpec("drift: Report"))
	config := h.object("ConfigMap", "web")
	for range 2 {
		config.patch("someone", "data: {colour: pink}")
		a.waitCondition(v1.ConditionDrifted, "", ".data.colour")
		config.patch("someone", "data: {colour: red}")
		a.waitNot(v1.ConditionDrifted)
	}
}

var intricateChart = workload{
	spec: "replicas: 0, strategy: {type: Recreate}", pod: "volumes: [{name: scratch, emptyDir: {}}]",
	container: `ports: [{name: http, containerPort: 80}], env: [{name: FIRST, value: "1"}, {name: MODE, value: fast}],
      volumeMounts: [{name: scratch, mountPath: /scratch}], livenessProbe: {httpGet: {port: 80}}`,
}.yaml() + `---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80}, {name: dns, port: 53, protocol: UDP}]
`

func TestEditsThatForceCannotUndoAreRepaired(t *testing.T) {
	h := shared(t)
	a := h.install(chartFiles{"templates/web.yaml": intricateChart})
	const container = "/spec/template/spec/containers/0"
	edits := []struct{ kind, patch string }{
		{"Service", "[{op: replace, path: /spec/ports/1/port, value: 5353}]"},
		{"Deployment", "[{op: replace, path: " + container + "/ports/0/containerPort, value: 8080}]"},
		{"Deployment", "[{op: replace, path: " + container + "/env/1, value: {name: MODE, valueFrom: {fieldRef: {fieldPath: metadata.name}}}}]"},
		{"Deployment", "[{op: replace, path: " + container + "/livenessProbe, value: {tcpSocket: {port: 80}}}]"},
		{"Deployment", "[{op: replace, path: /spec/template/spec/volumes/0, value: {name: scratch, hostPath: {path: /tmp}}}]"},
		{"Deployment", "[{op: replace, path: /spec/strategy, value: {type: RollingUpdate}}]"},
		{"Deployment", "[{op: move, from: " + container + "/env/1, path: " + container + "/env/0}]"},
		{"Service", "[{op: add, path: /spec/selector/extra, value: x}]"},
	}
	for i, edit := range edits {
		object := h.object(edit.kind, "web")
		spec := object.field(".spec")
		object.patch("meddler", edit.patch)
		repair := a.waitEvents(store.Repaired, i+1)[i]
		object.wantField(".spec", spec)
		if len(repair.Changes) != 1 || !strings.Contains(edit.patch, "move") && repair.Changes[0].Manager != "meddler" {
			h.fail("the repair of %s lists %s, want one change by meddler", edit.patch, repair.Changes)
		}
	}

	// Putting an item back must leave nothing that outlives its place in the chart.
	a.setChart(chartFiles{"templates/web.yaml": strings.Replace(intricateChart, "livenessProbe: {httpGet: {port: 80}}", "", 1)})
	a.waitRevision(2)
	h.object("Deployment", "web").wantField(firstContainer+".livenessProbe", "")
}

func TestEditIsSeenAfterOwnershipWasLost(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	config := h.object("ConfigMap", "web")
	config.patch("meddler", "[{op: replace, path: /metadata/managedFields, value: [{}]}]")
	a.waitEvents(store.Repaired, 1)
	config.patch("meddler", "data: {colour: pink}")
	config.waitField(".data.colour", "red")
}

func TestWhatOthersAddStays(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	mark := h.settle()
	web := h.object("Deployment", "web")
	web.patch("injector", "spec: {template: {spec: {containers: [{name: sidecar, image: 'proxy:1'}]}}}")
	h.kubectl("rollout", "restart", "deployment/web")
	h.kubectl("rollout", "status", "deployment/web") // To an operator whose clock has jumped, the rollout would look stuck.
	h.wantNoRequests(mark)

	a.upgrade(withValues("image: web:2"))
	web.wantField(`.spec.template.spec.containers[?(@.name=="web")].image`, "web:2")
	web.wantField(`.spec.template.spec.containers[?(@.name=="sidecar")].image`, "proxy:1")
	if web.field(`.spec.template.metadata.annotations.kubectl\.kubernetes\.io/restartedAt`) == "" {
		t.Error("restartedAt is gone")
	}
}

func TestReportedDriftNeverReplacesAnObject(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withSpec("{drift: Report, recreate: [{kind: ConfigMap}]}"))
	mark := h.settle()
	h.object("ConfigMap", "web").patch("someone", "{immutable: true, data: {colour: pink}}")
	a.waitCondition(v1.ConditionDrifted, "", ".data")
	h.wantNoObjectWrites(mark)
}
