package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/audit"
)

const chartLabel = `.metadata.labels.helm\.sh/chart`

// versionedChart labels two ConfigMaps with the value "version". The first has the value "colour" too, and comes first in the chart's order.
func versionedChart(more ...string) chartFiles {
	labelled := func(name, data string) string {
		return "{apiVersion: v1, kind: ConfigMap, data: {" + data + "}, metadata: {name: " + name +
			", labels: {app: web, helm.sh/chart: 'web-{{ .Values.version }}'}}}"
	}
	documents := append(more, labelled("changing", "colour: {{ .Values.colour }}"), labelled("still", "shape: round"))
	return chartOf(documents...).With(chartFiles{"values.yaml": "{version: 1, colour: red, hook: 'job:1'}"})
}

func TestNewVersionLabelsAreWrittenFirstAndWithNoDryRun(t *testing.T) {
	h := shared(t)
	a := h.install(versionedChart())
	mark := h.settle()
	a.upgrade(withValues("{version: 2, colour: blue}"))

	var sent []string
	for _, r := range h.requests(mark).Resource("configmaps") {
		sent = append(sent, map[bool]string{true: "dry run ", false: "write "}[r.DryRun]+r.Name)
	}
	wantSame(h, "the requests", sent, []string{"dry run changing", "write still", "write changing"})
	h.object("ConfigMap", "still").wantField(chartLabel, "web-2")
	wantSame(h, "the label's changes", len(a.changesTo(store.Applied, `.metadata.labels["helm.sh/chart"]`)), 2)

	// A label that cannot be valid is found before the revision starts.
	mark = h.settle()
	a.update(withValues("{version: 3+1, colour: blue}"))
	a.waitStalled("Refused", "metadata.labels")
	h.wantEmpty("writes", h.objectWrites(mark))
}

func TestARefusedVersionLabelStopsTheRevisionBeforeAnythingElseChanges(t *testing.T) {
	for name, hooks := range map[string][]string{"no hook": nil, "a hook": {chartHookJob("migrate", "job:1", "pre-upgrade")}} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			a := h.install(versionedChart(hooks...))
			still := h.object("ConfigMap", "still")
			lift := still.denyUpdates("configmaps", "object.metadata.name != 'still'", func(*unstructured.Unstructured) {})
			denyCreatesToo(still)
			mark := h.settle()
			a.update(withValues("{version: 2, colour: blue}"))
			a.waitStalled("Refused", "/still", "forbidden by policy")
			h.wantEmpty("writes", h.objectWrites(mark).Accepted())

			// What still runs is repaired meanwhile, as it was.
			changing := h.object("ConfigMap", "changing")
			h.kubectl("delete", "configmap", "changing", "--namespace", h.namespace)
			changing.waitExists()
			changing.wantField(".data.colour", "red")

			lift()
			a.waitRevision(2)
			still.wantField(chartLabel, "web-2")
		})
	}
}

// denyCreatesToo widens the policy of denyUpdates, so that no hook could end the refusal by deleting the object.
func denyCreatesToo(o *testObject) {
	h := o.h
	h.object("ValidatingAdmissionPolicy", h.name).patch("admin",
		`spec: {matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `+h.name+`}}, `+
			`resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]}}`)
	again := o.get()
	again.SetResourceVersion("")
	h.eventually("the policy to refuse a create", func() error {
		_, err := o.client().Create(h.ctx, again, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !strings.Contains(fmt.Sprint(err), "forbidden by policy") {
			return fmt.Errorf("it was not refused (error: %w)", err)
		}
		return nil
	})
}

func TestVersionLabelsGoBackAfterAFailedHookAndNobodyIsBlamed(t *testing.T) {
	h := shared(t)
	a := h.install(versionedChart(chartHookJob("migrate", "{{ .Values.hook }}", "pre-upgrade")), withSpec("onFailure: Hold"))
	a.update(withValues("{version: 2, colour: blue, hook: 'job:broken'}"))
	a.waitStalled("HookFailed")
	h.object("ConfigMap", "still").waitField(chartLabel, "web-1")
	h.wantNoRequests(h.settle())

	wantSame(h, "the label's changes", len(a.changesTo(store.Applied, `.metadata.labels["helm.sh/chart"]`)), 2)
	wantSame(h, "the repairs", len(a.history(store.Repaired)), 0)
	h.object("ConfigMap", "changing").wantField(".data.colour", "red")
}

func TestAHookThatReadsAVersionLabelSeesTheOldOne(t *testing.T) {
	h := shared(t)
	hook := strings.Replace(chartHookJob("migrate", "job:1", "pre-upgrade"), "name: job,", "name: job, args: [get, cm, -l, helm.sh/chart=web-1],", 1)
	a := h.install(versionedChart(hook))
	release := h.holdJobs()
	a.update(withValues("version: 2"))
	h.object("Job", "migrate").waitExists()
	h.object("ConfigMap", "still").wantField(chartLabel, "web-1")
	release()
	a.waitRevision(2)
	h.object("ConfigMap", "still").wantField(chartLabel, "web-2")
}

func TestAFailedTrialLeavesTheVersionLabelsAlone(t *testing.T) {
	h := shared(t)
	a := h.install(versionedChart(workload{image: "{{ .Values.hook }}", spec: "replicas: 1"}.yaml()), withTrial)
	a.update(withValues("{version: 2, hook: 'web:broken'}"))
	a.waitStalled("TrialFailed", "nothing live was changed")
	h.object("ConfigMap", "still").wantField(chartLabel, "web-1")
}

func TestAFirstInstallSendsEachCRDOnceAndARefusedOneStopsTheRest(t *testing.T) {
	h := shared(t)
	crd := crdYAML(h.apiGroup(), "Widget", "v1")
	mark := h.mark()
	a := h.createAddon(chartOf(chartSetting, strings.Replace(crd, "Namespaced", "Nowhere", 1)))
	a.waitStalled("Refused", "spec.scope")
	h.wantEmpty("writes", h.objectWrites(mark).Accepted())

	a.setChart(chartOf(chartSetting, crd))
	a.waitReady()

	mark = h.settle()
	h.install(chartOf(crdYAML(h.apiGroup(), "Gadget", "v1")), withName(h.name+"-more"))
	sent := h.requests(mark).Resource("customresourcedefinitions").Where(func(r audit.Request) bool { return r.Verb == "patch" })
	wantSame(h, "the applies of the CRD", len(sent), 1)
}

func TestAWebhookThatIsDownKeepsNoFixWaitingForItsVersionLabels(t *testing.T) {
	h := shared(t)
	webhook := h.webhook("configmaps")
	h.apply("admin", webhook.manifest)
	a := h.install(versionedChart(workload{image: "{{ .Values.hook }}", spec: "replicas: 1"}.yaml(), chartHookJob("migrate", "job:1", "pre-upgrade")))
	web, still := h.object("Deployment", "web"), h.object("ConfigMap", "still")
	webhook.waitInEffect(still)
	webhook.down.Store(new(func() bool { return web.hasField(".spec.template.spec.containers[0].image", "web:fixed") != nil }))

	a.upgrade(withValues("{version: 2, hook: 'web:fixed'}"))
	still.wantField(chartLabel, "web-2")
}
