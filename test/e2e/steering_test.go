package e2e

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestResumeSaysWhatItWillUndo(t *testing.T) {
	h := shared(t)
	a, settings := h.install(namedChart()), h.object("ConfigMap", h.name)
	h.addonctl("suspend", h.name).wantCode(0).wantOutput("Suspended")
	if !meta.IsStatusConditionTrue(a.get().Status.Conditions, v1.ConditionSuspended) {
		h.fail("suspend returned before the operator had stopped")
	}
	settings.patch("on-call", "data: {colour: red}")
	for _, command := range []string{"status", "wait", "retry", "rollback"} {
		h.addonctl(command, h.name).wantCode(1).wantOutput("resume")
	}

	h.addonctl("resume", h.name, "--dry-run").wantCode(0).wantOutput(".data.colour", "red", "blue")
	if !a.get().Suspended() {
		h.fail("a dry run resumed the addon")
	}
	h.addonctl("resume", h.name).wantCode(0).wantOutput(".data.colour", "red", "blue", "Resumed")
	settings.waitField(".data.colour", "blue")
	h.addonctlWait(h.name).wantCode(0)
	h.addonctl("resume", h.name).wantCode(0).wantOutput("is not suspended")

	a.update(withSpec("suspend: true"))
	h.addonctl("resume", h.name).wantCode(1).wantOutput("spec.suspend")
}

func TestRetryRendersAfreshOnlyWhenAsked(t *testing.T) {
	h := shared(t)
	h.apply("user", "{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {word: old}}")
	h.install(chartFiles{"templates/copy.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: copy}
data: {word: {{ (lookup "v1" "ConfigMap" .Release.Namespace "source").data.word }}}
`})
	h.object("ConfigMap", "source").patch("user", "data: {word: new}")
	for _, step := range [][2]string{{"--render=false", "old"}, {"--render", "new"}} {
		h.addonctl("retry", h.name, step[0]).wantCode(0)
		h.addonctlWait(h.name).wantCode(0)
		h.object("ConfigMap", "copy").wantField(".data.word", step[1])
	}
}

func TestARollbackHoldsWhenTheSameSpecIsAppliedAgain(t *testing.T) {
	h := shared(t)
	chart := h.publish(h.name, namedChart())
	a, settings := h.addon(h.name), h.object("ConfigMap", h.name)
	deliver := func(colour string) {
		h.apply("gitops", h.addonYAML(h.name, chart, withValues("colour: "+colour)))
	}
	for _, colour := range []string{"red", "green"} {
		deliver(colour)
		h.addonctlWait(h.name).wantCode(0)
	}
	h.addonctl("rollback", h.name, "--to=7").wantCode(2).wantOutput("revision 7", "1, 2")
	h.addonctl("rollback", h.name).wantCode(0).wantOutput("to revision 1")
	settings.wantField(".data.colour", "red")

	mark := h.settle()
	deliver("green")
	a.update(withSpec("drift: Report")) // A new generation, but no new input.
	h.addonctlWait(h.name).wantCode(1).wantOutput("RolledBack")
	h.wantNoObjectWrites(mark)
	settings.wantField(".data.colour", "red")

	deliver("pink")
	h.addonctlWait(h.name).wantCode(0)
	settings.wantField(".data.colour", "pink")
}

func TestRollbackToZeroBringsBackDroppedFieldsAndPrunesNewObjects(t *testing.T) {
	h := shared(t)
	h.create("kubectl-create", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+h.name+"}, data: {colour: sepia, old: kept}}")
	h.install(namedChart(), withSpec("adopt: true"))
	settings := h.object("ConfigMap", h.name)
	settings.wantField(".data", `{"colour":"blue"}`)

	h.addonctl("rollback", h.name, "--to=0").wantCode(0)
	settings.wantField(".data", `{"colour":"sepia","old":"kept"}`)
	h.object("Deployment", h.name).waitGone()
}
