package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

func withLabel(key, value string) addonEdit {
	return func(a *v1.Addon) { a.Labels = map[string]string{key: value} }
}

func TestAWindowDefersAChangeAndNeitherARepairNorARollback(t *testing.T) {
	h := exclusive(t)
	op, clock := h.startOperatorWithClock()
	zone, err := time.LoadLocation("Asia/Kathmandu")
	h.check(err)
	opens := time.Now().Add(5 * time.Hour).Truncate(time.Minute).In(zone)
	a := h.install(webChart(), withSpec(fmt.Sprintf(`windows: [{schedule: "%d %d * * *", duration: 1h, timeZone: %s}]`, opens.Minute(), opens.Hour(), zone)))
	when := opens.UTC().Format(time.RFC3339)
	a.update(withValues("image: 'web:2'"))
	a.waitCondition(v1.ConditionReconciling, "Deferred", when)
	h.addonctl("status", h.name).wantCode(1).wantOutput("Deferred", when)
	h.addonctl("wait", h.name, "--timeout=4h").wantCode(1).wantOutput("Deferred")
	h.addonctl("wait", h.name, "--timeout=0").wantCode(1)
	op.waitMetric(fmt.Sprintf("ballast_addon_deferred{addon=%q}", h.name), 1)
	h.diff(h.addonYAML(h.name, a.get().Spec.Chart, func(next *v1.Addon) { next.Spec = a.get().Spec })).wantOutput("Deferred: the change waits")

	mark := h.settle()
	op.restart()
	h.before(opens.Sub(clock.Now())).wantNoWrites(mark)
	settings, web := h.object("ConfigMap", "web"), h.object("Deployment", "web")
	settings.patch("someone", "data: {colour: green}")
	settings.waitField(".data.colour", "red")
	web.wantField(firstImage, "web:1")

	h.addonctl("retry", h.name, "--now").wantCode(2).wantOutput("--reason")
	h.addonctl("retry", h.name, "--now", "--reason=it is down").wantCode(0)
	a.waitRevision(2)
	wantSame(h, "the override's reason", a.history(store.Retried)[0].Reason, "it is down")
	h.addonctl("rollback", h.name).wantCode(0)
	web.wantField(firstImage, "web:1")

	a.update(withValues("image: 'web:3'"))
	a.waitCondition(v1.ConditionReconciling, "Deferred", when)
	waiting := h.background(h.command("addonctl", "wait", h.name, "--timeout=6h"))
	h.waitPrinted(waiting, "Waiting for")
	clock.SetTime(opens.Add(time.Minute))
	h.waitPrinted(waiting, "Ready")
	web.wantField(firstImage, "web:3")

	a.update(withSpec(`windows: [{schedule: "0 2 * * *", duration: 1h, timeZone: Berlin}]`))
	a.waitStalled("InvalidSpec", "spec.windows[0]", "Berlin")
}

func TestAFreezeIsAskedForByLabelAcrossAFleet(t *testing.T) {
	h := shared(t)
	var core []*testAddon
	for _, name := range []string{"-a", "-b"} {
		core = append(core, h.install(namedChart(), withName(h.name+name), withLabel("team", h.name)))
	}
	other, selector := h.install(namedChart()), "-l=team="+h.name
	fleet := func(args ...string) commandResult {
		return h.run(h.historyUnaided(append(args, "--kubeconfig", h.fleetKubeconfig("eu/1", "gone"))...))
	}
	var list struct {
		Items []struct{ Context, Name, Error string }
	}
	fleet("freeze", selector, "--for=48h", "--reason=sale", "--contexts=eu*,gone", "-o", "json").wantCode(4).decode(&list)
	if items := list.Items; len(items) != 3 || items[1].Context != "eu/1" || items[1].Name != core[1].name || items[1].Error != "" || items[2].Error == "" {
		h.fail("the answer is %+v", items)
	}
	wantSame(h, "who froze it", core[0].history(store.Frozen)[0].Author, store.Author{Actor: h.name, Reason: "sale"})
	core[0].update(withValues("colour: green"))
	other.upgrade(withValues("colour: green"))
	h.addonctlWait(selector).wantCode(1).wantOutput("the addon is frozen")
	for _, command := range []string{"status", "history"} {
		if shown := h.addonctl(command, selector).wantOutput(core[0].name, core[1].name, "Frozen").Stdout; strings.Contains(shown, h.name+" ") {
			h.fail("%s shows an addon without the label:\n%s", command, shown)
		}
	}
	fleet("unfreeze", selector, "--contexts=eu/1").wantCode(0).wantOutput("[eu/1] Unfroze " + core[0].name)
	h.addonctlWait(selector).wantCode(0)
	fleet("rollback", core[0].name, "--contexts=eu/1").wantCode(0).wantOutput("[eu/1] Rolled")
	fleet("rollback", core[0].name, "--contexts=eu/1", "--to=1").wantCode(2)
	fleet("retry", core[0].name, core[1].name, "--contexts=eu/1").wantCode(0)

	h.addonctl("freeze", selector+"-none").wantCode(1).wantOutput("no Addon has the labels")
	h.addonctl("revisions", selector).wantCode(2).wantOutput("2 have the labels")
	for _, args := range [][]string{{}, {"-l="}, {h.name, selector}, {h.name, "--all"}, {h.name, "--for=0s"}} {
		h.addonctl(append([]string{"freeze"}, args...)...).wantCode(2)
	}
}

func TestOneObjectIsLeftAloneForAWhileAndItsEditsAreKept(t *testing.T) {
	h := exclusive(t)
	op, clock := h.startOperatorWithClock()
	receiver := h.startReceiver()
	h.addNotifier("on-call", receiver.URL, "")
	a := h.install(chartOf(
		workload{image: "web:{{ .Values.image.tag }}", container: "resources: {{ toJson .Values.resources }}, args: [serve]"}.yaml(),
		chartConfigMap("web", "colour: {{ .Values.colour }}, token: x{{ randAlphaNum 8 }}"),
		"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: first}}",
	).With(chartFiles{"values.yaml": "{image: {tag: '1'}, colour: red, resources: {limits: {memory: 128Mi}}}"}))
	web, settings := h.object("Deployment", "web"), h.object("ConfigMap", "web")
	const memory = firstContainer + ".resources.limits.memory"

	h.addonctl("suspend", h.name, "--object=deploy/wbe").wantCode(2).wantOutput("has no such object")
	h.addonctl("suspend", h.name, "--object=deploy/web", "--for=2h", "--reason=out of memory").wantCode(0).wantOutput("still managed")
	h.kubectl("set", "resources", "deploy/web", "--limits=memory=512Mi")
	h.kubectl("set", "image", "deploy/web", "web=web:1.1")
	h.kubectl("set", "env", "deploy/web", "GOGC=50")
	h.kubectl("patch", "deploy/web", "--type=json", "-p", `[{"op": "remove", "path": "/spec/template/spec/containers/0/args"}]`)
	h.kubectl("rollout", "restart", "deploy/web")
	a.waitCondition(v1.ConditionDrifted, "EditsWillBeUndone", "limits.memory", "args")
	op.restart()
	settings.patch("someone", "data: {colour: green}")
	settings.waitField(".data.colour", "red")
	a.upgrade(withValues("colour: blue"))
	h.addonctl("status", h.name).wantCode(0).wantOutput("Suspended: Deployment "+h.namespace+"/web, until", "will be undone")
	h.addonctl("resume", h.name, "--dry-run").wantCode(0).wantOutput("web:1.1 → web:1", "ResourcesLowered")

	kept := h.addonctl("keep", h.name).wantCode(0).wantOutput("as the value resources.limits.memory", "as the value image.tag")
	var addon v1.Addon
	h.check(yaml.UnmarshalStrict([]byte(kept.Stdout), &addon))
	wantSame(h, "the values", string(addon.Spec.Values.Raw), `{"colour":"blue","image":{"tag":"1.1"},"resources":{"limits":{"memory":"512Mi"}}}`)
	if strings.Contains(kept.Stdout, "restartedAt") || strings.Contains(kept.Stdout, "ballast.sh/suspend") || len(addon.Spec.Patches) != 1 {
		h.fail("it printed:\n%s", kept.Stdout)
	}
	wantSame(h, "the warnings so far", len(a.history(store.Expiring)), 0)
	h.settle() // A jump between the end of a reconcile and the queueing of its delay would put the wake time off.
	clock.Step(110 * time.Minute)
	receiver.waitFor("will then be undone")
	wantSame(h, "the notifications", receiver.told(), []string{"warning Expiring 2"})

	// The kept spec waits for the suspension, and then takes over with no repair before it.
	h.kubectlApply(kept.Stdout)
	a.waitCondition(v1.ConditionReconciling, "Deferred", "suspended object")
	generation := web.field(".metadata.generation")
	clock.Step(11 * time.Minute)
	a.waitRevision(3)
	web.wantField(".metadata.generation", generation)
	web.wantField(memory, "512Mi")
	h.addonctl("keep", h.name).wantCode(0).wantOutput("has no edits")

	h.addonctl("suspend", h.name, "--for=4h").wantCode(0).wantOutput("alone until 20")
	h.kubectl("set", "resources", "deploy/web", "--limits=memory=1Gi")
	h.object("Secret", "login").patch("kubectl-edit", "stringData: {password: by-hand}")
	if printed := h.addonctl("keep", h.name).wantCode(1).wantOutput("may hold a secret", "1Gi"); strings.Contains(printed.Stdout, base64Of("by-hand")) {
		h.fail("it printed a secret")
	}
	clock.Step(3 * time.Hour)
	web.waitField(memory, "512Mi")
	a.waitNot(v1.ConditionSuspended)
	resumed := a.history(store.Resumed)
	wantSame(h, "why it was resumed", resumed[len(resumed)-1].Cause, "Its time has run out.")
}

func TestSuspendingOneObjectResumesNoOtherAndNoSoakPassesMeanwhile(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	h.addonctl("suspend", h.name, "--object=web").wantCode(0)
	h.addonctl("suspend", h.name, "--object=deploy/web", "--for=4h").wantCode(0)
	h.addonctl("resume", h.name, "--object=cm/web").wantCode(1).wantOutput("must cover one of")
	wantSame(h, "the suspended objects", len(a.get().Status.SuspendedObjects), 2)
	h.addonctl("wait", h.name, "--soak=1s").wantCode(1).wantOutput("does not show that the spec works")
	time.Sleep(time.Second) // A status has only whole seconds.
	resumed := time.Now().Truncate(time.Second)
	h.addonctl("resume", h.name).wantCode(0)
	if ready := meta.FindStatusCondition(a.get().Status.Conditions, v1.ConditionReady); ready.LastTransitionTime.Time.Before(resumed) {
		h.fail("a soak would count from %s", ready.LastTransitionTime)
	}
}

func TestAnOverrideGoesAheadOfADeferredDependency(t *testing.T) {
	h := shared(t)
	base := h.install(namedChart(), withName(h.name+"-base"))
	a := h.install(namedChart(), withSpec("dependsOn: [{name: "+base.name+"}]"))
	h.addonctl("freeze", base.name, a.name).wantCode(0)
	base.update(withValues("colour: green"))
	base.waitCondition(v1.ConditionReconciling, "Deferred")
	a.update(withValues("colour: green"))
	h.addonctl("retry", a.name, "--now", "--reason=it is down").wantCode(0)
	a.waitRevision(2)
}

func TestKubectlIsWarnedOfARepairAndNeverRefused(t *testing.T) {
	h := exclusive(t)
	h.installBallast("--image", ballastImage, "--wait=false").wantCode(0)
	h.apply("admin", "{apiVersion: v1, kind: ConfigMap, metadata: {name: managed, labels: {ballast.sh/addon: dns}}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}")
	warns := func(args ...string) bool {
		return strings.Contains(h.kubectl(append(args, "--dry-run=server")...).Stderr, "addonctl suspend dns --object ConfigMap/managed --for 2h")
	}
	edit := []string{"patch", "cm/managed", "-p", `{"data": {"k": "v"}}`}
	becomes := func(want bool) {
		h.eventually("the policy to take effect", func() error {
			if warns(edit...) != want {
				return fmt.Errorf("it warns: %t", !want)
			}
			return nil
		})
	}
	becomes(true)
	wantSame(h, "the warnings for a deletion, a program and another object", []bool{
		warns("delete", "cm/managed"), warns(append(edit, "--field-manager=ballast")...), h.kubectl("label", "cm/other", "k=v").Stderr != "",
	}, []bool{true, false, false})
	h.kubectl(edit...)
	h.object("ConfigMap", "managed").wantField(".data.k", "v")
	h.installBallast("--set=editWarnings=false", "--wait=false").wantCode(0)
	becomes(false)
}
