package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/process"
)

// addonView is the view of an addon, as each output has it in JSON.
type addonView struct {
	Name, State, Reason, Severity, Serves, Operator string
	Running, Tried                                  *v1.RevisionChart
	Notes                                           []struct{ Kind, Text string }
}

// viewCase is one state of an addon, and what is to be said of it while the operator is up.
type viewCase struct {
	name string
	// edit is made once the addon is Ready. status is patched in once the operator has stopped, for a state that would not last.
	edit, status string

	state, severity, serves, note string
	// code is that of wait and of rollout.
	code int
}

func conditions(available string, others ...string) string {
	all := append(others, "type: Available, "+available)
	return "conditions: [{" + strings.Join(all, `, lastTransitionTime: "2026-01-01T00:00:00Z"}, {`) + `, lastTransitionTime: "2026-01-01T00:00:00Z"}]`
}

const (
	isServing = `status: "True", reason: Serving, message: ""`
	hasNoPods = `status: "False", reason: NoReadyPods, message: no pod is ready`
	isReady   = `type: Ready, status: "True", reason: Healthy, message: ""`
)

var viewCases = []viewCase{
	{name: "ready", state: "Ready", severity: "ok", serves: "yes"},
	{name: "stalled", edit: "values: {refuse: never}", state: "Stalled", severity: "failing", serves: "yes", code: 1},
	{name: "rolled-back", edit: brokenUpgrade, state: "Stalled", severity: "failing", serves: "yes", code: 1},
	{name: "suspended", edit: "suspend: true", state: "Suspended", severity: "warning", serves: "yes", code: 1},
	{
		name: "suspended-failure", edit: "suspend: true", state: "Suspended", severity: "failing", serves: "yes", note: "Stalled", code: 1,
		status: conditions(isServing, `type: Stalled, status: "True", reason: TimedOut, message: too slow`),
	},
	{
		name: "progressing", state: "Reconciling", severity: "progressing", serves: "yes", code: 3,
		status: conditions(isServing, `type: Reconciling, status: "True", reason: Progressing, message: waiting`),
	},
	{name: "no-pods", status: conditions(hasNoPods, isReady), state: "Reconciling", severity: "failing", serves: "no", code: 3},
	{
		name: "stalled-no-pods", state: "Stalled", severity: "failing", serves: "no", note: "Unavailable", code: 1,
		status: conditions(hasNoPods, `type: Stalled, status: "True", reason: TrialFailed, message: it crashed`),
	},
	{
		name: "drifted", state: "Ready", severity: "warning", serves: "yes", note: "Drifted",
		status: conditions(isServing, isReady, `type: Drifted, status: "True", reason: DriftReported, message: a colour`),
	},
	{
		name: "unrepaired", state: "Reconciling", severity: "warning", serves: "yes", code: 3,
		status: conditions(isServing, isReady, `type: Drifted, status: "True", reason: RepairFailed, message: a webhook is down`),
	},
	{
		name: "contested", state: "Ready", severity: "warning", serves: "yes", note: "Contested",
		status: "contested: [{object: {kind: ConfigMap, name: a}, path: .data, managers: [rival]}]",
	},
	{
		name: "unverified", state: "Ready", severity: "warning", serves: "yes", note: "Unverified", code: 4,
		status: "checks: [{name: a, verdict: Unverified, message: no route}, {name: b, verdict: Unverified, message: no route}]",
	},
	{
		name: "older-operator", state: "Ready", severity: "ok", serves: "unknown",
		status: "conditions: [{" + isReady + `, lastTransitionTime: "2026-01-01T00:00:00Z"}]`,
	},
}

// whileDown is what is to be said of the same state once nobody keeps it up to date: a failure stands, and the rest is unknown.
func (c viewCase) whileDown() viewCase {
	c.serves = "unknown"
	if c.severity != "failing" {
		c.severity = "unknown"
	}
	if c.code != 1 {
		c.code = 4
	}
	return c
}

func TestThePageAndEveryOtherOutputGiveTheSameViewOfAnAddon(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator("--leader-elect")
	for _, c := range viewCases {
		h.createAddon(namedChart(), withName(c.name))
	}
	for _, c := range viewCases {
		a := h.addon(c.name)
		a.waitReady()
		if c.edit != "" {
			a.update(withSpec(c.edit))
		}
	}
	h.addon("stalled").waitStalled("RenderFailed")
	h.addon("rolled-back").waitRolledBack()
	h.addon("suspended").waitCondition(v1.ConditionSuspended, "Suspended")
	h.addon("suspended-failure").waitCondition(v1.ConditionSuspended, "Suspended")
	operator.stop()

	files := map[string]string{}
	for _, c := range viewCases {
		if c.status != "" {
			h.kubectl("patch", "addons.ballast.sh", c.name, "--subresource=status", "--type=merge", "--patch", "status: {"+c.status+"}")
		}
		spec := h.addon(c.name).get().Spec
		files[c.name+".yaml"] = h.addonYAML(c.name, spec.Chart, func(a *v1.Addon) { a.Spec = spec })
	}
	dir := h.writeFiles(files)
	lease := h.in(ballast.Namespace).object("Lease", "ballast")

	b := h.startBrowser()
	h.wantOneView(b, dir, "down")
	lease.patch("test", fmt.Sprintf("spec: {holderIdentity: someone, leaseDurationSeconds: 3600, renewTime: %q}", time.Now().UTC().Format(metav1.RFC3339Micro)))
	h.wantOneView(b, dir, "up")
	lease.delete()
	h.wantOneView(b, dir, "unknown")

	h.addonctl("wait", "ready").wantCode(0).wantOutput("Warning", "no Lease")
	report := filepath.Join(dir, "allowed.xml")
	allowed := h.addonctl("wait", "unverified", "--allow-unverified", "--junit", report).wantCode(0)
	wantSame(h, "how often wait gives the checks' cause", strings.Count(allowed.Stdout+allowed.Stderr, "no route"), 1)
	wantSame(h, "how often status gives it", strings.Count(h.addonctl("status", "unverified").Stdout, "no route"), 1)
	data, err := os.ReadFile(report)
	h.check(err)
	wantSame(h, "the skipped test cases", strings.Count(string(data), "<skipped "), 2)
}

func (h *harness) wantOneView(b browser, dir, operator string) {
	h.t.Helper()
	shown := map[string]addonView{}
	var status struct{ Items []addonView }
	h.addonctl("status", "-o", "json").decode(&status)
	for _, v := range status.Items {
		shown[v.Name] = v
	}
	if marked := strings.Contains(h.addonctl("status", "ready").Stdout, "Ready (stale)"); marked != (operator == "down") {
		h.fail("with the operator %s, status marks Ready as stale: %t", operator, marked)
	}
	b.wantViews(status.Items, operator)
	// The rollouts run together, since many wait for their timeout.
	rollouts := map[string]*process.Process{}
	for _, c := range viewCases {
		file := filepath.Join(dir, c.name)
		rollouts[c.name] = h.background(h.command("addonctl", "rollout", "-f", file+".yaml", "--no-review", "--timeout=8s", "--junit", file+"-rollout.xml"))
	}
	for _, c := range viewCases {
		if operator == "down" {
			c = c.whileDown()
		}
		what, v := c.name+", with the operator "+operator, shown[c.name]
		var note string
		if len(v.Notes) > 0 {
			note = v.Notes[0].Kind
		}
		wantSame(h, "the status of "+what, []string{v.State, v.Severity, v.Serves, note, v.Operator}, []string{c.state, c.severity, c.serves, c.note, operator})

		file := filepath.Join(dir, c.name)
		waited := h.addonctl("wait", c.name, "--timeout=0", "--junit", file+"-wait.xml", "-o", "json")
		wantSame(h, "the codes of wait and rollout for "+what, []int{waited.Code, rollouts[c.name].ExitCode()}, []int{c.code, c.code})
		var wait struct{ Items []addonView }
		waited.decode(&wait)
		if c.code == 4 { // The gate's verdict takes the state's place.
			v.State = map[bool]string{true: "Unknown", false: "Unverified"}[operator == "down"]
			v.Reason = wait.Items[0].Reason
		}
		wantSame(h, "wait's view of "+what, wait.Items[0], v)
		for _, report := range []junitReport{h.readJUnit(file + "-wait.xml"), h.readJUnit(file + "-rollout.xml")} {
			wantSame(h, "JUnit's failures and errors for "+what, []bool{report.Failures > 0, report.Errors > 0}, []bool{c.code == 1 || c.code == 3, c.code == 4})
		}
	}
}

func TestStatusShowsWhatRunsBesideWhatWasTried(t *testing.T) {
	h := shared(t)
	// As in the node autoscaler's chart, the image has the chart's name and the container has another.
	chart := chartOf(workload{image: "registry.test/demo:{{ .Values.tag }}"}.yaml()).With(chartFiles{
		"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0, appVersion: 1.35.0}", "values.yaml": "tag: v1.30.0",
	})
	a := h.install(chart)
	wantApp := func(want string) {
		t.Helper()
		row := strings.Split(h.addonctl("status", a.name).Stdout, "\n")[1]
		_, app, _ := strings.Cut(row, "demo ")
		wantSame(h, "the app's version", strings.Join(strings.Fields(app)[1:], " "), want)
	}
	wantApp("1.30.0")

	a.update(withSpec("{timeout: 3s, values: {tag: broken}}"))
	a.waitRolledBack()
	wantApp("1.30.0 (tried broken)")

	a.update(withSpec("{trial: [{kind: Deployment, name: web}], values: {tag: broken-too}}"))
	a.waitStalled("TrialFailed")
	wantApp("1.30.0 (tried broken-too)")

	a.upgrade(withSpec("{timeout: 5m, values: {tag: v1.31.0}}"))
	wantApp("1.31.0")
}
