package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
)

func TestStatusAnswersWithTheOperatorDown(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator("--leader-elect")
	h.install(namedChart())
	if result := h.addonctl("status").wantCode(0); strings.Contains(result.Stderr, "Warning") {
		t.Errorf("want no warning while the operator runs, but %v", result.Result)
	}
	h.addonctl("status", "--operator-namespace", h.name).wantCode(0).wantOutput("may be stale", "no operator in namespace "+h.name)

	operator.kill()
	home := h.in(ballast.Namespace)
	home.object("Lease", "ballast").patch("clock", fmt.Sprintf("spec: {renewTime: %q}", time.Now().Add(-time.Hour).UTC().Format("2006-01-02T15:04:05.000000Z")))
	h.addonctl("status").wantCode(0).wantOutput(h.name, "Ready", "may be stale", "last renewed its Lease")
	var item struct{ Stale string }
	if h.addonctl("status", h.name, "-o", "json").decode(&item); item.Stale == "" {
		t.Error("the JSON does not say that it may be stale")
	}

	home.apply("installer", workload{name: "ballast", image: "ballast:7", spec: "replicas: 0"}.yaml())
	h.addonctl("status").wantCode(0).wantOutput("may be stale", "no available pod")
	h.addonctl("version").wantCode(0).wantOutput("addonctl", "ballast:7", "v1.")
	h.addonctl("suspend", h.name, "--timeout=1s").wantCode(3).wantOutput("stays on the Addon")
	h.addonctl("status").wantCode(1).wantOutput("Suspended")
}

func TestTheStatusIsOneFieldInManagedFields(t *testing.T) {
	h := shared(t)
	var sets []string
	for _, entry := range h.install(namedChart()).get().ManagedFields {
		if entry.Subresource == "status" {
			sets = append(sets, entry.FieldsV1.GetRawString())
		}
	}
	wantSame(h, "what the status's writers own", sets, []string{`{"f:status":{}}`})
}

func TestStatusWatchShowsEachChange(t *testing.T) {
	h := shared(t)
	a := h.install(namedChart())
	watch := h.background(h.command("addonctl", "status", h.name, "--watch"))
	h.waitPrinted(watch, "Ready")
	a.update(withValues("refuse: not today"))
	h.waitPrinted(watch, "RenderFailed")
	a.delete()
	h.waitPrinted(watch, "UnknownName")
	if watch.Signal(syscall.SIGINT); watch.ExitCode() != 0 {
		t.Errorf("an interrupt ended it with %d:\n%s", watch.ExitCode(), watch.Output())
	}
}

func TestAContestedAddonPassesOnlyWithoutStrict(t *testing.T) {
	h := shared(t)
	a, settings := h.install(namedChart()), h.object("ConfigMap", h.name)
	h.object("Deployment", h.name).scale("some-autoscaler", 2)
	for range 3 {
		settings.patch("rival", "data: {colour: red}")
		settings.waitField(".data.colour", "blue")
	}
	settings.patch("rival", "data: {colour: red}")
	a.waitFor("a contested and a yielded field", func(addon *v1.Addon) bool { return len(addon.Status.Contested) > 0 && len(addon.Status.Yielded) > 0 })

	h.addonctlWait(h.name).wantCode(0).wantOutput("Warning", ".data.colour", "rival")
	h.addonctlWait(h.name, "--strict").wantCode(1).wantOutput("Contested", ".data.colour")
	h.addonctl("status", h.name, "--strict").wantCode(1).wantOutput("Contested:", "rival", "Yielded:", ".spec.replicas", "some-autoscaler")

	h.addonctl("retry", h.name).wantCode(0)
	settings.waitField(".data.colour", "blue")
}

func TestCompletionOffersAddonNames(t *testing.T) {
	h := shared(t)
	h.createAddon(namedChart(), withSpec("suspend: true"))
	for _, command := range []string{"status", "wait", "rollback"} {
		if got := h.addonctl("__complete", command, h.name[:6]).wantCode(0).Stdout; !strings.HasPrefix(got, h.name+"\n:") {
			t.Errorf("%s completes to %q, want only %s", command, got, h.name)
		}
	}
	h.addonctl("completion", "bash").wantCode(0).wantOutput("__start_addonctl")
}
