package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/audit"
)

const privileged = "container: 'securityContext: {privileged: true}'"

// admittedChart has a workload whose pods the values can change, and whatever the value "more" holds.
func admittedChart(kind, spec string) chartFiles {
	web := workload{kind: kind, spec: spec, image: "{{ .Values.image }}", container: "{{ .Values.container }}", pod: "{{ .Values.pod }}"}
	return chartOf(web.yaml(), chartSetting, "{{ .Values.more }}").With(chartFiles{"values.yaml": `{image: "web:1", container: "", pod: "", more: ""}`})
}

// enforceBaseline returns once the API server refuses privileged pods in the namespace.
func (h *harness) enforceBaseline() {
	h.t.Helper()
	h.kubectl("label", "namespace", h.name, "pod-security.kubernetes.io/enforce=baseline")
	h.eventually("Pod Security to be enforced", func() error {
		result := h.run(h.command("kubectl", "run", "probe", "-n", h.name, "--image=web:1", "--privileged", "--dry-run=server"))
		if !strings.Contains(result.Stderr, "violates PodSecurity") {
			return fmt.Errorf("a privileged pod got: %s%s", result.Stdout, result.Stderr)
		}
		return nil
	})
}

func TestAnUpgradeWhosePodsWouldBeRefusedWritesNothing(t *testing.T) {
	t.Parallel()
	const claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]"
	const mount = "volumeMounts: [{name: data, mountPath: /data}]"
	for name, test := range map[string]struct {
		kind, spec, before, after string
		fullQuota                 bool
	}{
		"Recreate":          {spec: "strategy: {type: Recreate}", after: privileged},
		"with a full quota": {after: privileged, fullQuota: true},
		"with a new ServiceAccount": {
			kind:  "DaemonSet",
			after: privileged + ", pod: 'serviceAccountName: new', more: '{apiVersion: v1, kind: ServiceAccount, metadata: {name: new}}'",
		},
		"with claims": {
			kind: "StatefulSet", spec: claims, before: "container: '" + mount + "'", after: "container: '" + mount + ", securityContext: {privileged: true}'",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			chart := h.publish("web", admittedChart(test.kind, test.spec))
			a := h.install(nil, withChart(chart), withValues("{"+test.before+"}"))
			h.enforceBaseline()
			if test.fullQuota {
				h.apply("admin", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {pods: '1'}}}")
				h.object("ResourceQuota", "full").waitField(".status.used.pods", "1")
			}
			pods, change := h.podNames("app=web"), withValues("{setting: new, "+test.after+"}")

			h.diff(h.addonYAML(a.name, chart, change)).wantCode(1).wantOutput("Stalls", "Refused", "PodSecurity")
			mark := h.settle()
			a.update(change)
			a.waitStalled("Refused", "the new pods of", h.name+"/web", `violates PodSecurity "baseline`, "privileged")
			h.wantEmpty("writes", h.objectWrites(mark))
			wantSame(h, "the pods", h.podNames("app=web"), pods)
			wantSame(h, "the revision", a.get().Status.Revision, 1)
		})
	}
}

func TestOnlyAChangedTemplateCostsADryRunOfAPod(t *testing.T) {
	h := shared(t)
	podRequests := func(mark audit.Mark) int {
		h.settle()
		return len(h.requests(mark).Where(func(r audit.Request) bool { return r.Resource == "pods" && r.DryRun }))
	}
	mark := h.mark()
	a := h.install(admittedChart("", "minReadySeconds: {{ .Values.wait | default 0 }}"))
	a.upgrade(withValues("{setting: new, wait: 1}"))
	wantSame(h, "dry runs of pods, for an install and an upgrade that changes no pod", podRequests(mark), 0)
	a.upgrade(withValues("image: 'web:2'"))
	wantSame(h, "dry runs of pods, after a new image", podRequests(mark), 1)
}

func TestOnlyADenialOfTheChangeStopsAnUpgrade(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		before, after string
		prepare       func(*harness)
	}{
		"the old pods are refused too": {before: privileged, after: privileged, prepare: (*harness).enforceBaseline},
		"the revision lifts the policy": {
			after:   privileged + `, more: '{apiVersion: v1, kind: Namespace, metadata: {name: NAME, labels: {pod-security.kubernetes.io/enforce: privileged}}}'`,
			prepare: (*harness).enforceBaseline,
		},
		"the revision brings a PriorityClass": {
			after:   `pod: 'priorityClassName: NAME', more: '{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: NAME}, value: 1}'`,
			prepare: (*harness).enforceBaseline,
		},
		"the webhook is down": {prepare: func(h *harness) {
			webhook := h.webhook("pods")
			h.apply("admin", webhook.manifest)
			webhook.waitInEffect(h.object("Pod", h.podNames("app=web")[0]))
			webhook.down.Store(new(func() bool { return true }))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			edits := []addonEdit{withValues("{" + test.before + "}"), withSpec("adopt: true")}
			if test.before == "" && test.after != "" {
				edits = append(edits, withTrial) // Its pod must not be refused for what the revision has yet to write, either.
			}
			a := h.install(admittedChart("", ""), edits...)
			test.prepare(h)
			a.update(withValues("{image: 'web:2', " + strings.ReplaceAll(test.after, "NAME", h.name) + "}"))
			h.object("Deployment", "web").waitField(".spec.template.spec.containers[0].image", "web:2")
		})
	}
}

func TestAWebhookThatDeniesTheNewPodsStopsAnUpgrade(t *testing.T) {
	h := shared(t)
	a := h.install(admittedChart("", ""))
	webhook := h.webhook("pods")
	h.apply("admin", webhook.manifest)
	webhook.waitInEffect(h.object("Pod", h.podNames("app=web")[0]))
	webhook.deny.Store(new(func(pod string) string {
		if strings.Contains(pod, "web:2") {
			return "the image is not signed"
		}
		return ""
	}))
	a.update(withValues("image: 'web:2'"))
	a.waitStalled("Refused", "the new pods of Deployment", "the image is not signed")
	h.object("Deployment", "web").wantField(".metadata.generation", "1")

	webhook.deny.Store(nil)
	h.addonctl("retry", a.name).wantCode(0)
	a.waitRevision(2)
}
