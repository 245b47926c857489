package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func TestARangeThatHistoryLacksShowsItsGap(t *testing.T) {
	h := shared(t)
	h.install(diffChart)
	for _, form := range [][]string{nil, {"--type=Repaired"}, {"-o", "json"}, {"--replicas"}} {
		result := h.addonctl(append([]string{"history", h.name, "--since=50h", "--until=49h"}, form...)...).wantCode(4).wantOutput("does not cover that time")
		if len(form) != 1 || form[0] != "--replicas" {
			result.wantOutput("This log is new")
		}
	}
	h.addonctl("history", h.name, "--since=50h", "--until=49h", "-o", "html").wantCode(4).wantOutput("does not cover that time", "</html>")
	h.addonctl("history", h.name, "--since=50h").wantCode(0).wantOutput("This log is new", "Revision 1 is healthy.")
	h.addonctl("history", h.name, "--since=now").wantCode(0).wantOutput("No event matches.")
	h.addonctl("history", h.name, "--since=2999-01-01").wantCode(4)
}

func TestEditsOfASuspendedAddonAreLoggedAsTheyHappen(t *testing.T) {
	h := shared(t)
	a := h.install(diffChart, withValues("replicas: 1"))
	h.addonctl("suspend", h.name, "--reason=out of memory").wantCode(0)
	web, settings := h.object("Deployment", "web"), h.object("ConfigMap", "settings")
	h.kubectl("set", "image", "deploy/web", "web=web:hotfix")
	change := a.waitChange(store.Drifted, `.spec.template.spec.containers[name="web"].image`)
	wantSame(h, "the edit", change.Manager+" "+string(change.From), `kubectl-set "web:hotfix"`)
	web.scale("on-call", 3)
	a.waitEvents(store.Scaled, 1)
	settings.delete()
	a.waitEvents(store.Drifted, 2)
	h.passTimers()
	web.wantField(firstImage, "web:hotfix")

	h.addonctl("resume", h.name).wantCode(0)
	settings.waitExists()
	a.waitEvents(store.Repaired, 2)
	wantSame(h, "who suspended", a.history(store.Suspended)[0].Author, store.Author{Actor: h.name, Reason: "out of memory"})
	wantSame(h, "who resumed", a.history(store.Resumed)[0].Author, store.Author{Actor: h.name})
}

func TestWhatOthersAddIsLoggedAndNotRepaired(t *testing.T) {
	h := shared(t)
	a := h.install(diffChart, withValues("replicas: 1"))
	service := h.object("Service", "web")
	service.patch("night-shift", "spec: {internalTrafficPolicy: Local}")
	a.waitChange(store.Edited, ".spec.internalTrafficPolicy")
	h.kubectl("set", "env", "deploy/web", "DEBUG=1")
	a.waitChange(store.Edited, `.spec.template.spec.containers[name="web"].env[name="DEBUG"]`)
	h.kubectl("rollout", "restart", "deploy/web")
	a.waitChange(store.Edited, `.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`)
	h.kubectl("set", "env", "deploy/web", "DEBUG-")
	a.waitEvents(store.Edited, 4)
	h.object("Secret", "login").patch("night-shift", "stringData: {extra: added-s3cr3t}")
	a.waitChange(store.Edited, ".data.extra")
	a.upgrade(withValues("{replicas: 1, env: true}"))
	h.settle()
	service.wantField(".spec.internalTrafficPolicy", "Local")
	told := h.addonctl("history", h.name).wantOutput("night-shift changed Service", ".spec.internalTrafficPolicy: Cluster → Local", "kubectl-rollout changed")
	h.wantUnseen(".data.extra", []string{"added-s3cr3t"}, map[string]string{"the history": told.Stdout})
	wantSame(h, "the events", fmt.Sprint(len(a.history(store.Edited)), len(a.history(store.Repaired))), "5 0")
}

func TestPodsThatStopBeingReadyLeaveATrace(t *testing.T) {
	h := shared(t)
	a := h.install(diffChart, withValues("replicas: 4"))
	down := func(want float64) { h.operator.waitMetric(fmt.Sprintf("ballast_addon_down{addon=%q}", h.name), want) }
	waitTold := func(text string) {
		h.eventually(text, func() error {
			if events := a.history(store.Availability); len(events) == 0 || !strings.Contains(events[len(events)-1].Message, text) {
				return fmt.Errorf("the events are %+v", events)
			}
			return nil
		})
	}
	wantSame(h, "the events of an install", len(a.history(store.Availability)), 0)
	spared := h.podNames("app=web")[0]
	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Name != spared }))
	waitTold("has 1 of 4 pods ready")
	down(0)
	h.rulePods(allPods(node.Hold))
	down(1)
	h.rulePods(nil)
	waitTold("has 4 of 4 pods ready")
	down(0)
}

func TestHistorySaysWhoAndWhy(t *testing.T) {
	h := shared(t)
	h.valuesIn("ConfigMap", "values", "values.yaml", "{text: one, cpu: 100m}")
	chart, from := h.publish(h.name, diffChart), withSpec("valuesFrom: [{kind: ConfigMap, name: values}]")
	a, revision := h.addon(h.name), 0
	wantNext := func(cause string, author store.Author) {
		t.Helper()
		revision++
		a.waitFor("the next revision", func(addon *v1.Addon) bool {
			return addon.Status.Revision == int64(revision) && addon.Status.Phase == "Complete"
		})
		e := a.history(store.RevisionStarted, store.RolledBack)[revision-1]
		if wantSame(h, "the author", e.Author, author); !strings.Contains(e.Cause, cause) {
			h.fail("the cause is %q, want %q", e.Cause, cause)
		}
	}
	gitOps := func(values, reason, commit string) {
		h.apply("argocd", h.addonYAML(h.name, chart, from, withValues(values), withAnnotation("kubernetes.io/change-cause", reason), withAnnotation("ballast.sh/commit", commit)))
	}
	gitOps("image: 'web:1'", "Add it", "1111111")
	wantNext("The Addon is new.", store.Author{Actor: "argocd", Reason: "Add it", Commit: "1111111"})
	gitOps("{image: 'web:2', port: 81}", "Bump it", "2222222")
	wantNext("The values changed: image, port in spec.values.", store.Author{Actor: "argocd", Reason: "Bump it", Commit: "2222222"})

	// The annotations that stand are not about a change by hand.
	h.kubectl("patch", "addon", h.name, "--type=merge", "-p", `{"spec": {"values": {"port": 82}}}`)
	wantNext("port in spec.values", store.Author{Actor: "kubectl-patch"})
	h.apply("secrets-sync", "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: '{text: two, cpu: 100m}'}}")
	wantNext("text in ConfigMap "+h.namespace+"/values key values.yaml.", store.Author{Actor: "secrets-sync"})

	h.addonctl("rollback", h.name, "--reason", "lookups fail \x1b[2J").wantCode(0)
	wantNext("Someone asked for it.", store.Author{Actor: h.name, Reason: `lookups fail \x1b[2J`})
	h.kubectl("annotate", "addon", h.name, v1.RetryAnnotation+"=by-hand")
	wantNext("retry", store.Author{Actor: "kubectl-annotate"})
	h.addonctl("history", h.name).wantPlainColumns().wantOutput("by: argocd, reason: Bump it, commit: 2222222", "by: "+h.name)
	h.addonctl("retry", h.name, "--reason", strings.Repeat("x", 1001)).wantCode(2).wantOutput("at most 1000 characters")
}

func TestOnlyWhatCameFromASecretIsMaskedWhereverHistoryGoes(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	receiver := h.startReceiver()
	h.addNotifier("all", receiver.URL, "types: Applied Repaired Edited RevisionStarted")
	const first, second, found = "first-s3cr3t", "second-s3cr3t", "found-s3cr3t"
	h.valuesIn("Secret", "values", "password", first)
	h.valuesIn("Secret", "other", "token", found)
	chart := chartOf(workload{image: "{{ .Values.image }}", container: `env: [{name: LEVEL, value: {{ .Values.level }}},
  {name: URL, value: "db://{{ .Values.password }}"}, {name: "{{ trunc -6 .Values.password | upper }}", value: named},
  {name: TOKEN, value: "{{ (lookup "v1" "Secret" .Release.Namespace "other").data.token | b64dec }}"}]`}.yaml())
	from := withSpec("valuesFrom: [{kind: Secret, name: values, key: password, targetPath: password}]")
	a := h.install(chart, from, withValues("{image: 'web:1', level: info}"))
	next := withValues("{image: 'web:2', level: debug}")
	diff := h.diff(h.addonYAML(h.name, a.get().Spec.Chart, from, next)).wantCode(1).wantOutput("web:1 → web:2", "info → debug")
	a.upgrade(next)
	h.valuesIn("Secret", "values", "password", second)
	a.waitRevision(3)
	h.kubectl("set", "env", "deploy/web", "URL=db://"+second+"?edited", "TOKEN="+found+"?edited", "S3CR3T=other", "ADDED=pasted "+second+" here")
	a.waitEvents(store.Repaired, 1)
	h.waitCopied()
	receiver.waitFor("Repaired")

	told := h.addonctl("history", h.name).wantOutput("web:1 → web:2", "info → debug", "masked:", "password in Secret")
	h.wantUnseen("web:2", []string{first, second, found, "S3CR3T"}, map[string]string{
		"the diff": diff.Stdout, "the history": told.Stdout, "the notifications": fmt.Sprint(receiver.received()),
		"the copy": h.run(h.historyUnaided("history", "--copy", "--verbose", "-o", "json")).wantOutput("web:2").Stdout,
		"the page": h.addonctl("history", "-o", "html").wantOutput("web:2").Stdout,
	})
}
