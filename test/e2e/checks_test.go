package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/node"
)

// wantNotInHistory fails the test if the addon's events or status have a text.
func (a *testAddon) wantNotInHistory(text string) {
	a.h.t.Helper()
	all, err := json.Marshal([]any{a.history(), a.get().Status})
	if a.h.check(err); strings.Contains(string(all), text) {
		a.h.fail("%q is in the history or the status: %s", text, all)
	}
}

func TestAFailedCheckRollsBackUntilItIsSkipped(t *testing.T) {
	h := shared(t)
	a := h.install(h.startBackends().checkedChart(""), withChecks(pageCheck))
	wantSame(h, "the verdicts", verdicts(a.get()), []string{"page Pods Passed"})
	a.waitEvents(store.CheckPassed, 1)

	// The same edit drops the check, which the last healthy revision still has.
	a.update(withValues("ip: "+wrongIP), withChecks())
	a.waitStalled("RolledBack", "check page of revision 1 (pods): pod "+h.name+"/web-", "for /healthz, and answered 500, not 200; before, the answer was 200",
		`put {name: "page", skip: true} in spec.checks`)
	a.waitRolledBack()
	a.waitEvents(store.CheckFailed, 1)
	a.wantNotInHistory("hush-hush")

	a.upgrade(withChecks(`{name: "page", skip: true}`))
	h.object("Deployment", "web").wantField(".spec.template.metadata.annotations.*", wrongIP)
}

func TestARepeatedCheckCostsNoRequestsAndNeverRollsBack(t *testing.T) {
	h := exclusive(t)
	operator, b := h.startOperator(), h.startBackends()
	a := h.install(b.checkedChart(""), withChecks("{name: page, http: {service: web}, every: 1s}"))
	a.upgrade(withValues("colour: blue"))
	mark, asked, logged := h.settle(), b.asked.Load(), len(a.history())
	h.eventually("the check to repeat", func() error {
		if b.asked.Load() < asked+3 {
			return fmt.Errorf("it was asked %d more times", b.asked.Load()-asked)
		}
		return nil
	})
	h.wantNoRequests(mark)
	wantSame(h, "the number of events", len(a.history()), logged)
	h.addonctl("check", a.name).wantCode(0).wantOutput("page", "Passed")
	h.addonctl("status", a.name).wantCode(0).wantOutput("Passed: check page (pods)")

	b.broken.Store(true)
	a.waitStalled("CheckFailed", "answered 500")
	operator.waitMetric(fmt.Sprintf(`ballast_checks{addon=%q,verdict="Failed"}`, a.name), 1)
	report := filepath.Join(t.TempDir(), "junit.xml")
	h.addonctlWait(a.name, "--junit", report).wantCode(1).wantOutput("CheckFailed")
	wantSame(h, "the report's cases and failures", []int{h.readJUnit(report).Tests, h.readJUnit(report).Failures}, []int{2, 2})
	h.addonctl("check", a.name).wantCode(1).wantOutput("Failed", "answered 500")
	operator.restart()

	b.broken.Store(false)
	wantSame(h, "the revision", a.waitReady().Status.Revision, 2)
}

func TestACheckThatFailedBeforeDoesNotBlockTheFix(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	a := h.install(b.checkedChart(""), withChecks(pageCheck), withSpec("{trial: [{kind: Deployment}], timeout: 20s}"))
	b.broken.Store(true)

	a.update(withValues("ip: " + redirectIP))
	a.waitStalled("CheckFailed", "answered 302, not 200; the check failed before this revision too")
	wantSame(h, "the revision and its phase", fmt.Sprint(a.get().Status.Revision, " ", a.get().Status.Phase), "2 Complete")

	// Neither dropping the check nor a later revision makes the addon Ready while it fails.
	a.update(withValues("{colour: blue, ip: "+redirectIP+"}"), withChecks())
	a.waitStalled("CheckFailed", "check page of revision 1", "skip: true")
	a.update(withValues("{colour: black, ip: " + redirectIP + "}"))
	a.waitStalled("CheckFailed", "check page of revision 1")

	b.broken.Store(false)
	wantSame(h, "the verdicts", verdicts(a.upgrade(withValues("ip: "+rightIP))), nil)
	wantSame(h, "the trials", len(a.history(store.TrialStarted)), 0)
}

func TestPodsOutOfReachAreUnverifiedAndDelayNoRepair(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	var checks []string
	for i := range 32 {
		checks = append(checks, fmt.Sprintf("{name: page-%d, http: {service: web}}", i))
	}
	a := h.install(b.checkedChart(""), withValues("ip: "+hangingIP))
	a.update(withChecks(checks...))
	h.eventually("every check to hang", func() error {
		if b.hanging.Load() < 32 {
			return fmt.Errorf("%d do", b.hanging.Load())
		}
		return nil
	})
	settings := h.object("ConfigMap", "web")
	settings.patch("kubectl-edit", "data: {colour: green}")
	settings.waitField(".data.colour", "red")
	wantSame(h, "the verdicts by the time of the repair", len(a.history(store.Unverified)), 0)

	a.upgrade(withValues("{colour: blue, ip: "+hangingIP+"}"), withChecks(pageCheck))
	a.waitCondition(v1.ConditionUnverified, "CouldNotAsk", "did not answer in 2s")
	if warned := h.addonctlWait(a.name, "--allow-unverified").wantCode(0); !strings.Contains(warned.Stderr, "could not verify check page") {
		h.fail("wait does not warn: %s", warned.Stderr)
	}
	h.addonctlWait(a.name).wantCode(4).wantOutput("Unverified", "--allow-unverified")

	a.update(withValues("{colour: black, ip: "+hangingIP+"}"), withChecks("{name: page, http: {service: web}, required: true}"), withSpec("timeout: 15s"))
	a.waitStalled("RolledBack", "did not answer")
}

func TestADNSCheckReportsThePodsAndTheServiceApart(t *testing.T) {
	// With Services on loopback, the test can answer in kube-proxy's place too.
	h := isolated(t, cluster.Options{APIServerArgs: []string{"--service-cluster-ip-range=127.96.0.0/16"}})
	h.startOperator()
	const serviceIP = "127.96.0.53"
	port := strings.TrimPrefix(h.loopbackAddress(), "127.0.0.1:")
	var refusing atomic.Value
	for _, ip := range []string{rightIP, serviceIP} {
		packets, err := net.ListenPacket("udp", ip+":"+port)
		h.check(err)
		stream, err := net.Listen("tcp", ip+":"+port)
		h.check(err)
		for network, server := range map[string]*dns.Server{"udp": {PacketConn: packets}, "tcp": {Listener: stream}} {
			server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
				reply, name := new(dns.Msg).SetReply(query), query.Question[0].Name
				if refusing.Load() == network+" "+ip {
					reply.Rcode = dns.RcodeRefused
				} else if name == "db.test." {
					reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.ParseIP("192.0.2.7")}}
				}
				_ = w.WriteMsg(reply) // A lost answer shows as a verdict.
			})
			go func() { _ = server.ActivateAndServe() }() // It ends with its socket.
		}
		t.Cleanup(func() { packets.Close(); stream.Close() })
	}
	a := h.install(chartOf(workload{podMetadata: "annotations: {" + node.IPAnnotation + ": " + rightIP + "}"}.yaml(), fmt.Sprintf(`{apiVersion: v1, kind: Service,
  metadata: {name: dns, annotations: {ballast.sh/checks: "[{name: db, dns: {service: dns, port: %[1]s, names: [db.test]}}]"}},
  spec: {clusterIP: %[2]s, selector: {app: web}, ports: [{name: udp, port: %[1]s, protocol: UDP}, {name: tcp, port: %[1]s}]}}`, port, serviceIP)),
		withChecks("{name: outside, optional: true, dns: {service: dns, port: "+port+", names: [outside.test]}}"))
	wantSame(h, "the verdicts", verdicts(a.get()), []string{"db Pods Passed", "db Service Passed", "outside Pods Failed", "outside Service Failed"})
	h.addonctlWait(a.name, "--strict").wantCode(0)

	a.upgrade(withChecks())
	refusing.Store("tcp " + serviceIP)
	h.addonctl("check", a.name).wantCode(1)
	a.waitStalled("CheckFailed", "check db (Service): Service "+h.name+"/dns was asked over TCP for the A record of db.test, and answered REFUSED")
	wantSame(h, "the verdicts", verdicts(a.get()), []string{"db Pods Passed", "db Service Failed"})
	a.wantNotInHistory("192.0.2.7")
}

func TestJobsAndChartTestsRunOnceForEachRevisionAndRequest(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a := h.install(chartOf(chartSetting, `{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test, helm.sh/hook-delete-policy: hook-succeeded}},
  spec: {restartPolicy: Never, containers: [{name: test, image: "test:{{ .Values.setting }}"}]}}`))
	wantSame(h, "the tests that ran unasked", len(a.history(store.HookStarted)), 0)
	h.kubectl("label", "namespace", h.name, "pod-security.kubernetes.io/enforce=restricted")
	wantSame(h, "the verdicts", verdicts(a.upgrade(withChecks("{name: job, job: {image: 'curl:1', command: [curl]}}"))), []string{"job Passed"})
	h.kubectl("label", "namespace", h.name, "pod-security.kubernetes.io/enforce-")

	release := h.holdJobs()
	a.update(withChecks("{name: job, job: {image: 'curl:1', command: [curl]}}", "{name: tests, helmTests: {}}"))
	h.eventually("the second Job", func() error {
		if jobs := h.list("Job", ""); len(jobs) != 2 {
			return fmt.Errorf("there are %d", len(jobs))
		}
		return nil
	})
	operator.restart()
	release()
	wantSame(h, "the verdicts", verdicts(a.waitReady()), []string{"job Passed", "tests Passed"})
	h.object("Pod", "test").waitGone()
	h.addonctl("check", a.name).wantCode(0)
	wantSame(h, "the Jobs", len(h.list("Job", "")), 3)

	a.update(withValues("setting: broken"))
	a.waitStalled("RolledBack", "check tests: the test Pod "+h.name+"/test failed")
	a.update(withValues("setting: fine"), withChecks("{name: other, job: {image: 'curl:broken'}}"))
	a.waitStalled("RolledBack", "check other: Job", "kubectl -n "+h.name+" logs job/")
}

func TestALeaseCheckWantsAReadyPodToLead(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	lead := func(pod string) {
		h.apply("leader", fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: web}, spec: {holderIdentity: %s_1, renewTime: %q}}",
			pod, time.Now().Add(time.Second).UTC().Format(metav1.RFC3339Micro)))
	}
	lead(h.podNames("app=web")[0])
	wantSame(h, "the verdicts", verdicts(a.upgrade(withChecks("{name: leader, lease: {name: web}}"))), []string{"leader Passed"})
	a.update(withValues("image: 'web:2'"), withSpec("timeout: 20s"))
	a.waitStalled("RolledBack", "none of the addon's ready pods holds Lease "+h.name+"/web; before, the check passed")
	wantSame(h, "the verdicts with no pods", verdicts(a.upgrade(withValues("replicas: '0'"))), []string{"leader Unverified"})
}

func TestAPodThatRestartsDuringTheSoakFailsTheRevision(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withSpec("soak: 1s"))
	a.update(withValues("image: 'web:2'"), withSpec("soak: 1h"))
	a.waitCondition(v1.ConditionReconciling, "", "soaking for 1h")
	h.rulePods(podsWhere(node.Break, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == "web:2" }))
	a.waitStalled("RolledBack", "restarted during the soak")
	a.waitRolledBack()
}

func TestHealthCheckExprsJudgeACustomResource(t *testing.T) {
	h := shared(t)
	group := h.apiGroup()
	rule := func(expressions string) addonEdit {
		return func(a *v1.Addon) {
			a.Spec.HealthCheckExprs = nil
			withSpec("healthCheckExprs: [{apiVersion: " + group + "/v1, kind: Widget, " + expressions + "}]")(a)
		}
	}
	a := h.createAddon(chartOf(crdYAML(group, "Widget", "v1"), "{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: w}, spec: {size: {{ .Values.size }}}}"),
		withValues("size: 1"), rule(`current: "status.built == spec.size", failed: "spec.size > 5"`))
	a.waitCondition(v1.ConditionReconciling, "", `Widget `+h.name+`/w has no field "status" yet`)
	widget := h.object("Widget."+group, "w")
	widget.patch("builder", "status: {built: 1}")
	a.waitReady()

	a.update(withValues("size: 9"))
	a.waitStalled("RolledBack", "has failed, by spec.healthCheckExprs")
	a.waitRolledBack()

	// With no rule, a failed phase is not healthy. A bad rule stops no repair, and a rule of true waits for nothing.
	widget.patch("builder", "status: {phase: Failed, message: out of wood}")
	a.update(func(a *v1.Addon) { a.Spec.HealthCheckExprs = nil })
	a.waitCondition(v1.ConditionReconciling, "", "is in phase Failed: out of wood")
	a.update(rule(`current: "status.built =="`))
	a.waitStalled("InvalidSpec", "spec.healthCheckExprs[0]: current: line 1")
	widget.patch("kubectl-edit", "spec: {size: 3}")
	widget.waitField(".spec.size", "9")
	a.upgrade(rule(`current: "true"`))
}

func TestDiffNamesTheChecksAndRefusesBadOnes(t *testing.T) {
	h := shared(t)
	a := h.install(h.startBackends().checkedChart(""), withChecks(pageCheck))
	diff := func(edits ...addonEdit) commandResult {
		return h.diff(h.addonYAML(a.name, a.get().Spec.Chart, edits...))
	}
	diff(withValues("colour: blue"), withSpec("{trial: [{name: web}], soak: 1m}"), withChecks("{name: tests, helmTests: {}}")).wantCode(1).
		wantOutput("start a trial pod of Deployment "+h.name+"/web", "run check tests", "run check page of revision 1", "healthy for 1m")
	for want, edit := range map[string]addonEdit{
		`no Service "kubernetes"`: withChecks("{name: api, http: {service: kubernetes}}"),
		"exactly one of":          withChecks("{name: empty}"),
		"spec.trial[0] matches":   withSpec("trial: [{name: other}]"),
		"Syntax error":            withSpec(`healthCheckExprs: [{apiVersion: v1, kind: Pod, current: "a b"}]`),
	} {
		if got := strings.Join(strings.Fields(diff(edit).wantCode(1).Stdout), " "); !strings.Contains(got, want) || !strings.Contains(got, "InvalidSpec") {
			h.fail("want %q in: %s", want, got)
		}
	}
	wantSame(h, "the trial's objects", a.trialObjects(), nil)
	a.update(withChecks("{name: api, http: {service: kubernetes}}"))
	a.waitStalled("InvalidSpec", `no Service "kubernetes"`)
}
