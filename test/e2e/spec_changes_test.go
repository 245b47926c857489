package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

func TestAChangeOfTheSpecThatMakesNoRevisionIsInHistoryOnce(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator()
	a := h.install(diffChart)
	a.upgrade(withValues("port: 81"))
	patch := func(manager, body string) {
		h.kubectl("patch", "addon", h.name, "--type=merge", "--field-manager="+manager, "-p", body).wantCode(0)
	}
	patch("alice", `{"metadata": {"annotations": {"kubernetes.io/change-cause": "an audit"}}, "spec": {"drift": "Report", "onFailure": "Hold"}}`)
	a.waitEvents(store.SpecChanged, 1)
	op.stop()
	patch("bob", `{"spec": {"deletionPolicy": "Delete"}}`)
	op.start()
	a.waitEvents(store.SpecChanged, 2)
	op.restart()
	patch("carol", `{"spec": {"values": {"port": -1, "password": "s3cr3t"}}}`)
	a.waitStalled("Refused")
	patch("dave", `{"spec": {"values": {"port": 81, "password": null}, "chart": {"repository": "`+a.get().Spec.Chart.Repository+`/"}}}`)
	a.waitEvents(store.SpecChanged, 5)

	var told []string
	for _, e := range a.history(store.SpecChanged) {
		told = append(told, strings.TrimSpace(fmt.Sprint(e.Message, " ", e.Actor, " ", e.Reason)))
	}
	wantSame(h, "the events", told, []string{
		"The spec changed: drift, onFailure. alice an audit", "The spec changed: deletionPolicy. bob", "The spec changed: values. carol",
		"The spec changed: chart.repository. dave", "The spec changed: values. dave",
	})
	wantSame(h, "the revision", a.waitReady().Status.Revision, 2)
	h.addonctl("history", h.name).wantOutput(".spec.drift: Repair → Report", "by: alice, reason: an audit")
	h.wantUnseen("SpecChanged", []string{"s3cr3t"}, map[string]string{})
}

func TestARolloutThatChangesOnlyAConfigMapGivesItsReasonToTheRevision(t *testing.T) {
	h := shared(t)
	h.valuesIn("ConfigMap", "values", "values.yaml", "port: 80")
	a := h.install(diffChart, withSpec("valuesFrom: [{kind: ConfigMap, name: values}]"))
	for i, reason := range []string{"a new port", "a new port", ""} {
		source := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: %s}, data: {values.yaml: 'port: %d'}}", h.namespace, 81+i)
		args := []string{"rollout", "-f", "-", "--timeout=" + patience.String()}
		if reason != "" {
			args = append(args, "--reason", reason)
		}
		h.pipe(source, h.command("addonctl", args...)).wantCode(0)
		a.waitFor("the next revision", func(addon *v1.Addon) bool { return addon.Status.Revision == int64(i+2) })
		wantSame(h, "the author", a.history(store.RevisionStarted)[i+1].Author, store.Author{Actor: "addonctl-rollout", Reason: reason})
	}
}
