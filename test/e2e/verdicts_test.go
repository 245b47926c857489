package e2e

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

// These tests are about a revision that is a little wrong, and must not pass for healthy.

const (
	// scriptedIP is the address of pods that answer as a test says.
	scriptedIP        = "127.0.0.6"
	repeatedPageCheck = "{name: page, http: {service: web}, every: 1s}"
)

// script answers for scriptedIP, rightly whenever isRight says so.
func (h *harness) script(b *backends, isRight func(*http.Request) bool) {
	h.t.Helper()
	listener, err := net.Listen("tcp", scriptedIP+":"+b.port)
	h.check(err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isRight(r) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	h.t.Cleanup(func() { server.Close() })
}

func oneInFour() func(*http.Request) bool {
	var asked atomic.Int64
	return func(*http.Request) bool { return asked.Add(1)%4 == 1 }
}

func TestOneWrongAnswerBeforeAnUpgradeExcusesNothing(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	var stumbles atomic.Bool
	h.script(b, func(*http.Request) bool { return !stumbles.Swap(false) })
	a := h.install(b.checkedChart(""), withValues("ip: "+scriptedIP), withChecks(pageCheck), withSpec("trial: [{kind: Deployment}]"))

	stumbles.Store(true)
	a.update(withValues("ip: " + wrongIP))
	a.waitStalled("TrialFailed", "answered 500")
	wantSame(h, "the healthy revision", *a.get().Status.HealthyRevision, 1)
}

func TestARevisionThatFailsInItsSoakIsNoBaselineForTheNext(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	var broken atomic.Bool
	h.script(b, func(*http.Request) bool { return !broken.Load() })
	a := h.install(b.checkedChart(""), withChecks(pageCheck))
	a.update(withValues("ip: "+scriptedIP), withSpec("soak: 1h"))
	a.waitCondition(v1.ConditionReconciling, "", "soaking")

	broken.Store(true)
	a.update(withValues("{colour: blue, ip: " + scriptedIP + "}"))
	a.waitStalled("RolledBack", "rolled back to revision 1", "answered 503")
}

func TestARevisionThatIsOftenWrongFailsItsSoak(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	h.script(b, oneInFour())
	a := h.install(b.checkedChart(""), withChecks(pageCheck))
	a.update(withValues("ip: "+scriptedIP), withSpec("soak: 30s"))
	a.waitStalled("RolledBack", "answers were wrong or missing", "answered 503")
}

func TestARepeatedCheckThatIsOftenWrongFails(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	h.script(b, oneInFour())
	a := h.createAddon(b.checkedChart(""), withValues("ip: "+scriptedIP), withChecks(repeatedPageCheck))
	a.waitStalled("CheckFailed", "answers were wrong or missing")
	a.waitAvailability("False", "CheckFailing")
}

func TestAServiceThatHasLostItsPodsFailsItsCheck(t *testing.T) {
	h := shared(t)
	a := h.install(h.startBackends().checkedChart(""), withChecks(repeatedPageCheck), withSpec("drift: Report"))
	h.object("Service", "web").patch("kubectl-edit", "spec: {selector: {app: other}}")
	a.waitStalled("CheckFailed", "has no ready pod")
}

func TestAJobCheckThatNeverEndsFailsTheRevision(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting), withChecks("{name: job, job: {image: 'curl:1'}}"))
	h.holdJobs()
	a.update(withValues("setting: other"), withSpec("timeout: 10s"))
	a.waitStalled("RolledBack", "check job", "did not finish within spec.timeout")
}

func TestAPodThatHangsAcrossARestartFailsItsCheck(t *testing.T) {
	h := exclusive(t)
	operator, b := h.startOperator(), h.startBackends()
	var hangs atomic.Bool
	h.script(b, func(r *http.Request) bool {
		if hangs.Load() {
			<-r.Context().Done()
		}
		return true
	})
	a := h.install(b.checkedChart(""), withValues("ip: "+scriptedIP), withChecks(repeatedPageCheck))
	hangs.Store(true)
	operator.restart()
	a.waitStalled("CheckFailed", "did not answer")
}

func TestARevisionIsNotHealthyWhileItFailsACheckThatFailedBefore(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	a := h.install(b.checkedChart(""), withChecks(pageCheck), withSpec("timeout: 10s"))
	b.broken.Store(true)
	a.update(withValues("colour: blue"))
	a.waitStalled("CheckFailed", "failed before this revision too")
	wantSame(h, "the healthy revision", *a.get().Status.HealthyRevision, 1)
	wantSame(h, "the revisions that history calls healthy", len(a.history(store.Healthy)), 1)
	a.waitEvents(store.Stalled, 1)

	b.broken.Store(false)
	wantSame(h, "the healthy revision once the check passes", *a.waitReady().Status.HealthyRevision, 2)
}

func TestARevisionThatNeedsWhatItPrunesIsRolledBack(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	h.script(b, func(r *http.Request) bool {
		return h.Client.Get(r.Context(), client.ObjectKey{Namespace: h.namespace, Name: "needed"}, &corev1.ConfigMap{}) == nil
	})
	a := h.install(b.checkedChart("", chartConfigMap("needed", "a: b")), withValues("ip: "+scriptedIP), withChecks(pageCheck))
	a.setChart(b.checkedChart(""))
	a.waitStalled("RolledBack", "rolled back to revision 1", "answered 503")
	a.waitAvailability("True", "Serving")
	if slices.ContainsFunc(a.history(store.Healthy), func(e store.Event) bool { return e.Revision == 2 }) {
		h.fail("history calls revision 2 healthy")
	}
}

func TestAnUpgradeWhosePodsKeepCrashingDoesNotWaitForItsTimeout(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	a := h.install(webChart(), withSpec("timeout: 99999h"))
	h.rulePods(podsWhere(node.KeepCrashing, func(pod *corev1.Pod) bool { return strings.HasSuffix(pod.Spec.Containers[0].Image, ":2") }))
	a.update(withValues("image: 'web:2'"))
	a.waitNotReady("CrashLoopBackOff")
	h.eventually("a rollback", func() error {
		if status := a.get().Status; status.RolledBackTo == nil {
			clock.Step(10 * time.Second)
			return fmt.Errorf("revision %d is in phase %s", status.Revision, status.Phase)
		}
		return nil
	})
	a.waitStalled("RolledBack", "has a new pod that keeps crashing", "exit code 1")
}
