package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestStatusAnswersWithTheOperatorDown(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator("--leader-elect")
	h.install(gateChart())
	if result := h.addonctl("status").wantCode(0); result.Stderr != "" {
		t.Errorf("want no warning while the operator runs, but %v", result.Result)
	}
	h.addonctl("status", "--operator-namespace", h.name).wantCode(0).wantOutput("may be stale", "no operator in namespace "+h.name)

	operator.kill()
	home := h.in("ballast-system")
	home.object("Lease", "ballast").patch("clock", fmt.Sprintf("spec: {renewTime: %q}", time.Now().Add(-time.Hour).UTC().Format("2006-01-02T15:04:05.000000Z")))
	h.addonctl("status").wantCode(0).wantOutput(h.name, "Ready", "may be stale", "last renewed its Lease")
	var item struct{ Stale string }
	if h.addonctl("status", h.name, "-o", "json").decode(&item); item.Stale == "" {
		t.Error("the JSON does not say that it may be stale")
	}

	home.apply("installer", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: ballast}, spec: {replicas: 0,
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "ballast:7"}]}}}}`)
	h.addonctl("status").wantCode(0).wantOutput("may be stale", "no available pod")
	h.addonctl("version").wantCode(0).wantOutput("addonctl", "ballast:7", "v1.")
	h.addonctl("suspend", h.name, "--timeout=1s").wantCode(3).wantOutput("stays on the Addon")
	h.addonctl("status").wantCode(1).wantOutput("Suspended")
}

func TestStatusWatchShowsEachChange(t *testing.T) {
	h := shared(t)
	a := h.install(gateChart())
	watch := h.background(h.command("addonctl", "status", h.name, "--watch"))
	h.gateAwaitOutput(watch, "Ready")
	a.update(withValues("refuse: not today"))
	h.gateAwaitOutput(watch, "RenderFailed")
	a.delete()
	h.gateAwaitOutput(watch, "UnknownName")
	if watch.Signal(syscall.SIGINT); watch.ExitCode() != 0 {
		t.Errorf("an interrupt ended it with %d:\n%s", watch.ExitCode(), watch.Output())
	}
}

func TestAContestedAddonPassesOnlyWithoutStrict(t *testing.T) {
	h := shared(t)
	a, settings := h.install(gateChart()), h.object("ConfigMap", h.name)
	h.object("Deployment", h.name).scale("some-autoscaler", 2)
	for range 3 {
		settings.patch("rival", "data: {colour: red}")
		settings.waitField(".data.colour", "blue")
	}
	settings.patch("rival", "data: {colour: red}")
	a.waitFor("a contested and a yielded field", func(addon *v1.Addon) bool { return len(addon.Status.Contested) > 0 && len(addon.Status.Yielded) > 0 })

	h.gateWait(h.name).wantCode(0).wantOutput("Warning", ".data.colour", "rival")
	h.gateWait(h.name, "--strict").wantCode(1).wantOutput("Contested", ".data.colour")
	h.addonctl("status", h.name, "--strict").wantCode(1).wantOutput("Contested:", "rival", "Yielded:", ".spec.replicas", "some-autoscaler")

	h.addonctl("retry", h.name).wantCode(0)
	settings.waitField(".data.colour", "blue")
}

func TestCompletionOffersAddonNames(t *testing.T) {
	h := shared(t)
	h.createAddon(gateChart(), withSpec("suspend: true"))
	for _, command := range []string{"status", "wait", "rollback"} {
		if got := h.addonctl("__complete", command, h.name[:6]).wantCode(0).Stdout; !strings.HasPrefix(got, h.name+"\n:") {
			t.Errorf("%s completes to %q, want only %s", command, got, h.name)
		}
	}
	h.addonctl("completion", "bash").wantCode(0).wantOutput("__start_addonctl")
}
