package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

// The stand-in runs no container, so these tests do what a hook's would while its Job is held.

func TestAHookMayDeleteADeploymentWhoseSelectorChanges(t *testing.T) {
	h := shared(t)
	a, web := h.install(chartOf(workload{}.yaml())), h.object("Deployment", "web")
	release := h.holdJobs()
	a.setChart(chartOf(strings.ReplaceAll(workload{}.yaml(), "app: web", "name: web"), chartHookJob("clear", "app", "pre-upgrade")))
	h.object("Job", "clear").waitExists()
	web.delete()
	h.before(defaultTimeout).wantNoObjectWrites(h.settle())
	wantSame(h, "whether the Deployment is back during the hook", web.exists(), false)

	release()
	a.waitRevision(2)
	web.wantField(".spec.selector.matchLabels.name", "web")
}

func TestWhatAHookScalesDownStaysDownUntilItEnds(t *testing.T) {
	t.Parallel()
	// Undoing a pre-hook's edit is part of the revision. So it is done under Report too, and a fourth time is no fight.
	for _, test := range []struct {
		event, spec string
		upgrades    int
	}{{"pre-upgrade", "drift: Report", 1}, {"pre-upgrade", "drift: Repair", 4}, {"post-upgrade", "drift: Repair", 1}} {
		t.Run(test.event, func(t *testing.T) {
			h := shared(t)
			chart := chartOf(chartSetting, workload{spec: "replicas: 2"}.yaml(), chartHookJob("migrate", "app", test.event))
			a, web := h.install(chart, withSpec(test.spec)), h.object("Deployment", "web")
			for i := 1; i <= test.upgrades; i++ {
				release := h.holdJobs()
				a.update(withValues(fmt.Sprint("setting: ", i)))
				a.waitEvents(store.HookStarted, i)
				web.scale("kubectl", 0)
				if i == 1 {
					h.before(defaultTimeout).passTimers()
					web.wantField(".spec.replicas", "0")
				}
				release()
				a.waitRevision(int64(i + 1))
				web.wantField(".spec.replicas", "2")
			}
		})
	}
}

func TestAHookUndoesNoDriftThatWasOnlyReported(t *testing.T) {
	h := shared(t)
	chart := chartOf(chartSetting, chartConfigMap("other", "colour: red"), chartHookJob("migrate", "app", "pre-upgrade"))
	a, other := h.install(chart, withSpec("drift: Report")), h.object("ConfigMap", "other")
	other.patch("admin", "data: {colour: blue}")
	a.waitEvents(store.Drifted, 1)
	a.upgrade(withValues("setting: new"))
	other.wantField(".data.colour", "blue")
}

func TestPodsThatAHookStoppedGetTheWholeTimeoutToComeBack(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	a := h.install(chartOf(chartSetting, workload{spec: "replicas: 2"}.yaml(), chartHookJob("migrate", "app", "pre-upgrade")))
	web := h.object("Deployment", "web")
	h.holdJobs()
	a.update(withValues("setting: new"))
	a.waitEvents(store.HookStarted, 1)
	web.scale("kubectl", 0)
	web.waitField(".status.readyReplicas", "")
	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Labels["app"] == "web" }))
	web.waitField(".status.replicas", "2")
	h.settle()
	clock.Step(time.Minute)
	h.settle()

	h.rulePods(nil)
	a.waitRevision(2)
	wantSame(h, "the failures", len(a.history(store.Failed)), 0)
}
