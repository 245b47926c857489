package e2e

import (
	"net/http"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/audit"
)

// wantChartWrites compares the operator's creations (+), changes (~) and deletions (-) since the mark, in order.
func (h *harness) wantChartWrites(since audit.Mark, want ...string) {
	h.t.Helper()
	var got []string
	for _, r := range h.objectWrites(since).In(h.namespace) {
		switch {
		case r.Code == http.StatusCreated:
			got = append(got, "+"+r.Name)
		case r.Code >= http.StatusBadRequest:
		case r.Verb == "delete":
			got = append(got, "-"+r.Name)
		default:
			got = append(got, "~"+r.Name)
		}
	}
	wantSame(h, "the writes", got, want)
}

func TestEachHookRunsOnceInItsOwnPhase(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a := h.install(chartOf(chartSetting,
		"{apiVersion: v1, kind: Secret, metadata: {name: seed, annotations: {helm.sh/hook: pre-install}}, stringData: {a: '{{ randAlphaNum 8 }}'}}",
		chartHookJob("migrate", "app", "pre-upgrade"),
		chartHookJob("drain", "app", "pre-delete"),
		chartHookJob("sweep", "app", "post-delete"),
		chartHookJob("smoke", "app", "test"),
	), withSpec("deletionPolicy: Delete"))
	h.wantChartWrites(h.began, "+seed", "+settings")

	mark, release := h.mark(), h.holdJobs()
	a.update(withValues("setting: new"))
	a.waitCondition(v1.ConditionReconciling, "", "migrate")
	operator.restart()
	h.settle()
	h.wantChartWrites(mark, "+migrate")
	release()
	a.waitReady()
	h.wantChartWrites(mark, "+migrate", "~settings")

	mark = h.mark()
	h.object("Job", "migrate").delete()
	h.object("Secret", "seed").delete()
	operator.restart()
	h.object("ConfigMap", "settings").delete()
	h.object("ConfigMap", "settings").waitExists()
	h.settle()
	h.wantChartWrites(mark, "+settings")

	mark = h.mark()
	a.delete()
	a.waitGone()
	h.wantChartWrites(mark, "+drain", "-settings", "+sweep")
}

func TestHooksFollowTheirWeightsAndDeletePolicies(t *testing.T) {
	h := shared(t)
	// As in Helm, what hook-succeeded deletes stays until the phase's last hook has run, which may need it.
	a := h.install(chartOf(chartSetting,
		chartHookJob("a-job", "app", "'pre-install,pre-upgrade', helm.sh/hook-weight: '10'"),
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: z-account, annotations: {helm.sh/hook: 'pre-install,pre-upgrade',"+
			" helm.sh/hook-weight: '9', helm.sh/hook-delete-policy: hook-succeeded}}}",
		chartHookJob("after", "app", "post-install"),
	))
	h.wantChartWrites(h.began, "+z-account", "+a-job", "-z-account", "+settings", "+after")
	mark := h.mark()
	a.upgrade(withValues("setting: new"))
	h.wantChartWrites(mark, "+z-account", "-a-job", "+a-job", "-z-account", "~settings")
}

func TestAFailedHookStopsTheUpgrade(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, chartHookJob("migrate", "broken", "pre-upgrade, helm.sh/hook-delete-policy: hook-failed")), withSpec("onFailure: Hold"))
	mark := h.mark()
	a.update(withValues("setting: new"))
	a.waitStalled("HookFailed", "Job "+h.name+"/migrate")
	h.settle()
	h.wantChartWrites(mark, "+migrate", "-migrate")
}
