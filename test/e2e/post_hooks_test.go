package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func TestAPostHookWaitsForTheNewPodsUnlessTheyWaitForIt(t *testing.T) {
	h := shared(t)
	a := h.install(webChart().With(chartFiles{"templates/hook.yaml": chartHookJob("after", "app", "post-upgrade")}))
	holdPodsOf := func(image string) {
		h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == image }))
	}
	holdPodsOf("web:2")
	a.update(withValues("image: web:2"))
	h.object("Deployment", "web").waitField(".status.updatedReplicas", "1")
	a.waitNotReady("Deployment")
	wantSame(h, "the hooks that started before the pods were ready", len(a.history(store.HookStarted)), 0)
	h.rulePods(nil)
	a.waitRevision(2)

	holdPodsOf("web:3")
	a.update(withSpec("{timeout: 8s, onFailure: Hold, values: {image: 'web:3'}}"))
	a.waitEvents(store.HookStarted, 2)
	wantSame(h, "the failures", len(a.history(store.Failed)), 0)
	h.rulePods(nil)
	a.waitRevision(3)
}

func TestAPostHookTakesThePlaceOfItsPlaceholder(t *testing.T) {
	h := shared(t)
	chart := chartOf(chartSetting, chartConfigMap("rules", "from: placeholder"), hookConfigMap("rules", "'post-install,post-upgrade'"))
	a, rules := h.install(chart, withSpec("deletionPolicy: Delete")), h.object("ConfigMap", "rules")
	h.settle()
	h.wantChartWrites(h.began, "+rules", "+settings", "-rules", "+rules")
	rules.wantField(".data.from", "hook")

	mark := h.mark()
	a.upgrade(withValues("setting: new"))
	h.addonctl("rollback", h.name).wantCode(0)
	h.settle()
	h.wantChartWrites(mark, "~settings", "-rules", "+rules", "~settings")

	rules.patch("someone", "data: {from: edit}")
	rules.waitField(".data.from", "hook")
	rules.delete()
	rules.waitField(".data.from", "hook")

	a.delete()
	a.waitGone()
	wantSame(h, "whether it has outlived the addon", rules.exists(), false)
}
