package e2e

import (
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/replicas"
)

// Other tests pass when these instruments read zero, so these show that they can read something else.

func TestHarnessInstrumentsSeeWhatHappens(t *testing.T) {
	h := exclusive(t)
	web := h.object("Deployment", "web")
	watch, mark, release := web.watchReplicas(), h.mark(), h.holdJobs()
	h.apply("installer", workload{spec: "replicas: 3"}.yaml())
	h.apply("installer", jobYAML("sound", "job:1", "", ""))
	h.apply("installer", jobYAML("unsound", "job:broken", "", "backoffLimit: 0"))

	t.Run("the node runs pods and holds Jobs", func(t *testing.T) {
		h := h.with(t)
		h.object("Deployment", "web").waitField(".status.readyReplicas", "3")
		h.object("Job", "sound").waitField(".status.active", "1")
		release()
		h.object("Job", "sound").waitField(".status.succeeded", "1")
		h.object("Job", "unsound").waitField(".status.failed", "1")
	})
	t.Run("the watch tells a dip from an autoscaler's move", func(t *testing.T) {
		h := h.with(t)
		h.apply("installer", workload{}.yaml())
		web.scale("autoscaler", 4)
		web.scale("autoscaler", 2)
		web.patch("rival", "spec: {replicas: 1}")
		want := replicas.Moves{{From: 3, To: 1}, {From: 2, To: 1, Manager: "rival"}}
		if diff := cmp.Diff(want, watch.moves().Dips("autoscaler")); diff != "" {
			t.Errorf("dips (-want +got):\n%s", diff)
		}
	})
	t.Run("the audit log tells writes from dry runs", func(t *testing.T) {
		h := h.with(t)
		h.kubectl("label", "deployment/web", "dry=run", "--dry-run=server")
		requests := h.audited(mark).By(h.name).In(h.namespace).Resource("deployments").Named("web")
		if writes, dryRuns := len(requests.Writes()), len(requests.DryRuns()); writes != 5 || dryRuns != 1 {
			t.Errorf("%d writes and %d dry runs, want 5 and 1:\n%v", writes, dryRuns, requests)
		}
	})
	t.Run("port-forward reaches loopback", func(t *testing.T) { harnessForwardsAPort(h.with(t)) })
	t.Run("the proxy reports another version", func(t *testing.T) {
		proxy, user := h.with(t).proxy()
		proxy.ReportVersion("v1.99.0")
		got, err := discovery.NewDiscoveryClientForConfigOrDie(user.Config).ServerVersion()
		if err != nil || got.GitVersion != "v1.99.0" {
			t.Errorf("the version is %v (error: %v), want v1.99.0", got, err)
		}
		h.with(t).kubectl("--kubeconfig", user.Kubeconfig, "get", "deployments").wantOutput("web")
	})
}

func harnessForwardsAPort(h *harness) {
	remote := h.loopbackAddress()
	server, err := net.Listen("tcp", remote)
	h.check(err)
	defer server.Close()
	go func() {
		if connection, err := server.Accept(); err == nil {
			_, _ = io.WriteString(connection, "hello")
			connection.Close()
		}
	}()
	h.apply("installer", "{apiVersion: v1, kind: Pod, metadata: {name: server}, spec: {containers: [{name: server, image: server}]}}")
	h.object("Pod", "server").waitField(".status.phase", "Running")
	kubectl := h.background(h.command("kubectl", "port-forward", "--address=127.0.0.1", "server", strings.TrimPrefix(remote, "127.0.0.1")))
	var local string
	h.check(kubectl.WaitUntil(h.ctx, func() error {
		if local = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(kubectl.Output()); local == "" {
			return io.EOF
		}
		return nil
	}))
	connection, err := net.Dial("tcp", local)
	h.check(err)
	defer connection.Close()
	if got, err := io.ReadAll(connection); string(got) != "hello" {
		h.t.Errorf("read %q (error: %v), want hello\n%s", got, err, kubectl.Output())
	}
}

func TestHarnessRunsTheDNSAutoscalerAsTheChartSays(t *testing.T) {
	h := exclusive(t).in(metav1.NamespaceSystem)
	h.helm("install", "coredns", "../../charts/coredns")
	coredns := h.object("Deployment", "coredns")
	watch := coredns.watchReplicas()
	h.dnsAutoscaler("kube-dns-autoscaler").Run(200 * time.Millisecond)

	h.setNodes(10)
	coredns.waitField(".status.readyReplicas", "3")
	h.setNodes(1)
	coredns.waitField(".spec.replicas", "1")
	watch.wantNoDips(dnsautoscaler.Manager)
}

func TestHarnessRestartsOperatorsOnTheirOwnLog(t *testing.T) {
	h := exclusive(t)
	first := h.startOperator()
	first.kill()
	first.start()
	first.stop()

	second, clock := h.startOperatorWithClock(ballast.Options{DataDir: first.DataDir})
	clock.Step(time.Hour)
	stepped := clock.Now()
	second.restart()
	starts := second.events(store.Query{Types: []store.Type{store.Started}})
	if len(starts) < 3 || starts[len(starts)-1].Time.Before(stepped) {
		t.Errorf("want at least 3 starts, the last after %v; got %+v", stepped, starts)
	}
}

func TestHarnessPassesEveryTimerOfAnOperatorThatItHasToItself(t *testing.T) {
	h := shared(t)
	wantSame(h, "the Addons of other tests", len(h.list("Addon.ballast.sh", "")), 0)
	wantSame(h, "how far the clock is ahead", h.operator.Clock.Ahead(), 0)
	a := h.install(webChart())
	settings := h.object("ConfigMap", "web")
	for i := range 4 {
		settings.patch("rival", "data: {colour: pink}")
		a.waitEvents(store.Repaired, min(i+1, 3))
	}
	a.waitCondition(v1.ConditionContested, "", "rival")

	h.before(firstContestedTry).passTimers()
	settings.wantField(".data.colour", "pink")
	h.passTimers()
	settings.wantField(".data.colour", "red")

	for _, series := range []string{"ballast_jobs_running", `controller_runtime_active_workers{controller="addon"`, `workqueue_depth{controller="addon"`} {
		if h.operator.metric(series) < 0 {
			t.Errorf("the operator has no %s, so settle cannot see that work", series)
		}
	}
}
