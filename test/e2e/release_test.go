package e2e

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/release"
)

// releasedStatus has the fields of `status -o json` that the last release has. A later one may add to them.
type releasedStatus struct {
	Name, State, Reason, Message, Stale string
	Ready                               bool
	Status                              map[string]any
}

func (r commandResult) releasedStatusFields() []releasedStatus {
	r.h.t.Helper()
	var list struct{ Items []releasedStatus }
	r.decode(&list)
	return list.Items
}

func TestUpgradingFromTheLastReleaseRewritesNothingAndKeepsHistory(t *testing.T) {
	h := isolated(t)
	released, err := release.LastProgram(h.ctx, "addon-operator")
	h.check(err)
	// This may take minutes to build, and the copy of history answers for only one minute past its last event.
	releasedCtl, err := release.LastProgram(h.ctx, "addonctl")
	h.check(err)
	operator := h.newOperator(ballast.Options{Program: released})
	operator.start()

	// One addon is at rest, with a count that is not its own and a Job that has expired. One is rolled back.
	resting := h.installSpecimen(h.name + "-resting")
	expired := h.install(chartOf(jobYAML("once", "job:1", "", "ttlSecondsAfterFinished: 0")), withName(h.name+"-expired"))
	h.object("Job", "once").waitGone()
	h.valuesIn("Secret", "shape", "values.yaml", "shape: round")
	rolledBack := h.install(webChart(), withName(h.name+"-back"), withSpec("valuesFrom: [{kind: Secret, name: shape}]"))
	rolledBack.upgrade(withValues("colour: bad"))
	rolledBack.update(withAnnotation(v1.RollbackAnnotation, "token/1"))
	rolledBack.waitRolledBack()
	// One waits for its hook, and one for its pods and for a Job that has its TTL.
	inHook, waiting := h.installSpecimen(h.name+"-hook"), h.install(namedChart(), withName(h.name+"-waiting"))
	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool {
		return slices.Contains([]string{"migrate:2", "web:held", "job:held"}, pod.Spec.Containers[0].Image)
	}))
	inHook.nextRound()
	waiting.setChart(namedChart().With(chartFiles{"templates/job.yaml": jobYAML("slow", "job:held", "", "ttlSecondsAfterFinished: 0")}), withValues("image: web:held"))
	inHook.waitNotReady("hook")
	waiting.waitNotReady("Deployment")
	mark, history := h.settle(), operator.logged()

	h.waitCopied()
	at := "--at=" + time.Now().Format(time.RFC3339Nano)
	statusThen := h.command("addonctl", "status", at, "-o", "json")
	statusThen.Path = releasedCtl
	wantStatus := h.run(statusThen).wantOutput("waiting for pre-upgrade hook").releasedStatusFields()

	// The first start of the new operator is cut short.
	operator.stop()
	operator.Program = h.program("addon-operator")
	operator.start()
	operator.kill()
	operator.start()
	wantSame(h, "the status from before", h.addonctl("status", at, "-o", "json").releasedStatusFields(), wantStatus)
	wantSame(h, "the same from the copy", h.run(h.historyUnaided("status", "--copy", at, "-o", "json")).releasedStatusFields(), wantStatus)
	resting.wantOnlyARepair(mark)
	wantSame(h, "the history from before", operator.logged()[:len(history)], history)
	wantSame(h, "the Gaps", len(operator.logged(store.Gap)), 1)
	copied := h.waitCopied()
	wantSame(h, "the copy", h.run(h.historyUnaided("history", "--copy", "--limit=0", "-o", "json")).events()[:len(copied)], copied)
	h.addonctl("log", "verify").wantCode(0).wantOutput("The log is intact")
	rolledBack.waitStalled("RolledBack")

	h.rulePods(nil)
	inHook.waitConverged()
	inHook.wantUnharmed()
	waiting.waitRevision(2)
	expired.waitRevision(1)

	// A revision of that release can still be restored and held.
	rolledBack.upgrade(withValues("colour: worse"))
	h.addonctl("rollback", rolledBack.name, "--to=1").wantCode(0)
	h.valuesIn("Secret", "shape", "values.yaml", "shape: square")
	h.object("ConfigMap", "web").waitField(".data", `{"colour":"red","shape":"square"}`)

	// The way back is open too, though that release cannot write to this log.
	rolledBack.waitRolledBack()
	mark = h.settle()
	operator.stop()
	operator.Program = released
	operator.start()
	resting.wantOnlyARepair(mark)
}
