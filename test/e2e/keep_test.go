package e2e

import (
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// rollBackAndEdit rolls back to revision 1, and then changes the ConfigMap of webChart by hand.
func rollBackAndEdit(a *testAddon) {
	a.h.addonctl("rollback", a.name, "--to=1").wantCode(0)
	a.waitRolledBack()
	a.h.addonctl("suspend", a.name).wantCode(0)
	a.waitCondition(v1.ConditionSuspended, "")
	a.h.object("ConfigMap", "web").patch("kubectl-edit", "data: {colour: green}")
}

func TestKeepAfterARollbackLeavesOutWhatWasRolledBack(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withValues("shape: square"))
	h.kubectlApply(h.addonYAML(a.name, h.publish(a.name, webChart()), withValues("{shape: square, image: 'web:2'}")))
	a.waitRevision(2)
	rollBackAndEdit(a)

	kept := h.addonctl("keep", a.name).wantCode(0).wantOutput("as the value colour", "rolled back", "version: 1.0.0")
	h.kubectlApply(kept.Stdout)
	h.addonctl("resume", a.name).wantCode(0)
	a.waitRevision(4)
	h.object("Deployment", "web").wantField(firstImage, "web:1")
	h.object("ConfigMap", "web").wantField(".data.colour", "green")
	h.object("ConfigMap", "web").wantField(".data.shape", "square")
}

func TestKeepNamesARolledBackSourceOnlyIfItWouldComeBack(t *testing.T) {
	t.Parallel()
	for name, specChangesToo := range map[string]bool{"alone": false, "with the spec": true} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			h.valuesIn("ConfigMap", "site", "values.yaml", "image: web:1")
			a := h.install(webChart(), withSpec("valuesFrom: [{kind: ConfigMap, name: site}]"))
			h.valuesIn("ConfigMap", "site", "values.yaml", "image: web:2")
			a.waitRevision(2)
			if specChangesToo {
				a.upgrade(withValues("shape: square"))
			}
			rollBackAndEdit(a)
			kept := h.addonctl("keep", a.name).wantOutput("colour: green")
			if specChangesToo {
				kept.wantCode(1).wantOutput("ConfigMap "+h.namespace+"/site", "may bring it back")
				return
			}
			h.kubectlApply(kept.wantCode(0).Stdout)
			h.addonctl("resume", a.name).wantCode(0)
			a.waitFor("the kept edit", func(addon *v1.Addon) bool { return addon.Status.Revision == 4 && addon.Status.Phase == "Complete" })
			h.object("ConfigMap", "web").wantField(".data.colour", "green")
			h.object("Deployment", "web").wantField(firstImage, "web:1")
		})
	}
}

func TestKeepPrintsAnEditThatMayBeASecretOnlyIfAsked(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(workload{container: "env: [{name: PIN, valueFrom: {secretKeyRef: {name: login, key: pin}}}]"}.yaml()))
	h.addonctl("suspend", a.name).wantCode(0)
	a.waitCondition(v1.ConditionSuspended, "")
	h.kubectl("set", "env", "deploy/web", "PIN=x4711x", "ENDPOINT=db.example.com", "LEVEL=debug")
	kept := h.addonctl("keep", a.name).wantCode(1).wantOutput("value: debug", "--show-secrets").Stdout
	if strings.Contains(kept, "x4711x") || strings.Contains(kept, "db.example.com") {
		h.fail("it printed:\n%s", kept)
	}
	h.addonctl("keep", a.name, "--show-secrets").wantCode(0).wantOutput("x4711x", "db.example.com")
}
