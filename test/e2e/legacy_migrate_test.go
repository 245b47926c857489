package e2e

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/oldoperator"
)

const legacyDNSPods = "k8s-app in (kube-dns, kube-dns-autoscaler)"

// legacyIncident is a cluster in which the old operator and the real DNS autoscaler fight over CoreDNS.
type legacyIncident struct {
	*harness
	loop         *oldoperator.Loop
	autoscaler   *dnsautoscaler.Autoscaler
	old, coredns *testObject
	addons       []legacyAddon
}

func startLegacyIncident(t *testing.T, objects ...string) legacyIncident {
	h := exclusive(t).in("kube-system")
	h.setNodes(6)
	h.installLegacyCRD()
	i := legacyIncident{harness: h, loop: h.installOldObjects(objects...), old: h.installOldOperator(), coredns: h.object("Deployment", "coredns")}
	i.addons = []legacyAddon{h.createLegacy("coredns", "1.8.6", "dnsDomain", "cluster.local").installed(), h.createLegacy("dns-autoscaler", "1.8.4").installed()}
	i.autoscaler = h.dnsAutoscaler("kube-dns-autoscaler")
	h.startOperator()
	i.scaleUp()
	return i
}

func (i legacyIncident) scaleUp() {
	i.t.Helper()
	i.eventually("the autoscaler to scale", i.autoscaler.Poll)
	i.coredns.wantField(".spec.replicas", "2")
}

// round is five minutes of the incident. The pods follow each move, so that none comes or goes afterwards.
func (i legacyIncident) round() {
	i.t.Helper()
	i.legacyPods("k8s-app=kube-dns", 2)
	i.check(i.loop.Reconcile(i.ctx))
	i.coredns.wantField(".spec.replicas", "1")
	i.legacyPods("k8s-app=kube-dns", 1)
	i.scaleUp()
	i.legacyPods("k8s-app=kube-dns", 2)
}

func TestMigrateSaysToInstallBallastFirst(t *testing.T) {
	h := isolated(t)
	h.installLegacyCRD()
	h.addonctl("migrate").wantCode(1).wantOutput("`addonctl install` installs Ballast")
}

func TestMigrateEndsTheFightAndNamesTheOldOperatorIfItComesBack(t *testing.T) {
	i := startLegacyIncident(t, "dns")
	kubevirt := i.createLegacy("kubevirt", "0.59.0").installed()
	i.round()
	i.round()
	i.coredns.waitField(".status.readyReplicas", "2")
	pods, replicas, mark := i.legacyPods(legacyDNSPods, 3), i.coredns.watchReplicas(), i.mark()

	i.addons[0].setParams("base64EncEntireDnsConfig", "not base64!")
	i.addonctl("migrate", "--yes").wantCode(1).wantOutput("Blocked", "param base64EncEntireDnsConfig is not standard base64")
	i.addons[0].setParams("dnsDomain", "cluster.local", "colour", "blue")
	plan := i.addonctl("migrate").wantCode(0).wantOutput("Adopt", "creates PodDisruptionBudget kube-system/coredns", "ignores param colour", "has no chart")
	if t.Log(plan.Stdout); strings.Contains(plan.Stdout, "restart") {
		t.Error("the plan expects a restart")
	}
	i.old.wantField(".spec.replicas", "1")
	i.wantEmpty("writes by the bridge while the old operator ran", i.requests(i.began).Writes().Resource("addons"))

	i.addonctl("migrate", "--yes").wantCode(0).wantOutput("Handed over coredns")
	for _, a := range i.addons {
		a.waitHealthy()
		a.wantField(".status.currentState", "install-success")
	}
	kubevirt.waitPhase("InstallAddonError", `type "kubevirt" has no chart`)
	i.scaleUp()
	wantSame(i.harness, "the pods", i.legacyPods(legacyDNSPods, 3), pods)
	ofTrial := func(r audit.Request) bool { return strings.Contains(r.Name, "-trial-") }
	i.wantEmpty("deletions", slices.DeleteFunc(i.requests(mark).Verb("delete", "deletecollection"), ofTrial))
	i.wantNoRequests(i.settle())
	mark = i.mark()
	i.operator.restart()
	i.wantNoWrites(mark)
	i.addonctl("migrate").wantCode(0).wantOutput("nothing left")

	// What was found running goes on working under the params.
	i.addons[0].patch("kubectl", "spec: {version: 1.11.3}")
	i.addons[0].waitHealthy()
	i.coredns.wantField(firstImage, "mirror.example/coredns/coredns:v1.11.3")
	i.addons[0].patch("kubectl", "spec: {version: 1.8.6}")
	i.addons[0].waitHealthy()
	replicas.wantNoDips()

	i.comeBack()

	// To roll back would lose the changes since. The old operator is shown that it has not installed them.
	i.addonctl("migrate", "--undo").wantCode(0).wantOutput("its legacy Addon has changed since the migration")
	i.addons[0].wantField(".status.observedGeneration", "1")
	i.old.wantField(".spec.replicas", "1")
	i.addonctl("migrate", "--undo").wantCode(0).wantOutput("nothing to undo")
}

func (i legacyIncident) comeBack() {
	i.old.scale("node-script", 1)
	for range 5 {
		i.round()
		i.settle()
	}
	i.addon("coredns").waitCondition(v1.ConditionContested, "", oldoperator.Manager)
	mark := i.settle()
	i.round()
	i.round()
	i.before(firstContestedTry).wantNoObjectWrites(mark)
	i.addonctl("migrate", "--yes").wantCode(0)
	i.old.wantField(".spec.replicas", "0")
}

func TestMigrateAndUndoCarryOnAfterAKillAtEachStep(t *testing.T) {
	i := startLegacyIncident(t, "dns", "metrics-server")
	// No metrics-server runs, so a custom resource gives its check a node.
	i.create("test", strings.Replace(crdYAML("metrics.k8s.io", "Node", "v1beta1"), "}", ", annotations: {api-approved.kubernetes.io: unapproved}}", 1))
	i.eventually("the metrics API to take a node", func() error {
		return i.cluster.Apply(i.ctx, "test", i.namespace, "{apiVersion: metrics.k8s.io/v1beta1, kind: Node, metadata: {name: node-1}}")
	})
	i.addons = append(i.addons, i.createLegacy("metrics-server", "0.5.2").installed())
	i.createLegacy("kubevirt", "0.59.0").installed()
	i.coredns.waitField(".status.readyReplicas", "2")
	before, pods, replicas := i.legacySnapshot(), i.legacyPods(legacyDNSPods, 3), i.coredns.watchReplicas()
	metricsGaps := i.watchMetricsPods()

	oldPod := i.in(legacyNamespace).object("Pod", i.in(legacyNamespace).list("Pod", "")[0].GetName())
	oldPod.patch("test", "metadata: {finalizers: [example.com/slow-to-stop]}")
	if !i.killAfterAWrite("migrate", "--yes") {
		t.Fatal("migrate wrote nothing")
	}
	i.killAt("has not ended", "migrate", "--yes")
	i.old.waitField(".status.replicas", "")
	i.passTimers()
	wantSame(i.harness, "the Addons that the bridge has made before the last pod ended", len(i.list("Addon.ballast.sh", "")), 0)
	i.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool {
		return pod.Labels["k8s-app"] == "metrics-server" && pod.Labels["version"] == ""
	}))
	oldPod.patch("test", "metadata: {finalizers: null}")
	i.killAt("Handed over coredns", "migrate", "--yes")
	i.addonctl("migrate", "--yes", "--timeout=2s").wantCode(3)
	i.object("Deployment", "metrics-server-v0.5.2").get()
	i.rulePods(nil)
	i.addonctl("migrate", "--yes").wantCode(0)
	for _, a := range i.addons {
		a.waitHealthy()
	}
	i.object("Deployment", "metrics-server-v0.5.2").waitGone()
	i.object("Deployment", "metrics-server").wantField(firstImage, "mirror.example/metrics-server/metrics-server:v0.5.2")

	kills := 0
	for i.killAfterAWrite("migrate", "--undo") {
		if kills++; kills == 1 {
			i.addonctl("migrate", "--yes").wantCode(1).wantOutput("an undo is half done")
		}
	}
	t.Logf("the undo was killed %d times", kills)
	i.old.wantField(".spec.replicas", "1")
	i.old.wantField(`.metadata.annotations.ballast\.sh/migration`, "")
	if diff := cmp.Diff(before, i.legacySnapshot()); diff != "" || kills < 5 {
		t.Errorf("after %d kills, it is not as it was:\n%s", kills, diff)
	}
	wantSame(i.harness, "the pods", i.legacyPods(legacyDNSPods, 3), pods)
	replicas.wantNoDips()
	metricsGaps()
	if left := i.list("Addon.ballast.sh", ""); len(left) > 0 {
		t.Errorf("Addon %s is left", left[0].GetName())
	}
}

// killAt kills addonctl once it has printed a text.
func (h *harness) killAt(text string, args ...string) {
	h.t.Helper()
	p := h.background(h.command("addonctl", args...))
	h.waitPrinted(p, text)
	p.Kill()
}

// killAfterAWrite kills addonctl once the server has taken its first write, before it has the answer.
// Removing labels counts as one write, at the first Deployment. It reports false if addonctl ended well without one.
func (h *harness) killAfterAWrite(args ...string) (killed bool) {
	h.t.Helper()
	proxy, user := h.proxy()
	wrote := make(chan struct{})
	var cut atomic.Bool
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		step := strings.Contains(r.URL.Path, "/addons/") || strings.Contains(r.URL.Path, "/deployments/")
		if r.Method == http.MethodGet || !step || cut.Swap(true) {
			apiServer.ServeHTTP(w, r)
			return
		}
		apiServer.ServeHTTP(httptest.NewRecorder(), r)
		close(wrote)
		<-r.Context().Done()
	})
	p := h.background(h.command("addonctl", append(args, "--timeout=90s", "--kubeconfig", user.Kubeconfig)...))
	select {
	case <-wrote:
		p.Kill()
		return true
	case <-p.Done():
		if p.ExitCode() != 0 {
			h.fail("addonctl %v exited with code %d:\n%s", args, p.ExitCode(), p.Output())
		}
		return false
	}
}

// watchMetricsPods returns a check that Service metrics-server has had a ready pod at every moment since.
// Pods here have no address, and so no endpoints.
func (h *harness) watchMetricsPods() (check func()) {
	mark := h.mark()
	var service corev1.Service
	h.object("Service", "metrics-server").into(&service)
	selector := labels.FormatLabels(service.Spec.Selector)
	events, err := h.Clientset.CoreV1().Pods(h.namespace).Watch(h.ctx, metav1.ListOptions{LabelSelector: selector})
	h.check(err)
	var seen, gaps atomic.Int32
	go func() {
		ready := map[string]bool{}
		for event := range events.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				if delete(ready, pod.Name); event.Type != watch.Deleted && legacyPodServes(pod) {
					ready[pod.Name] = true
					seen.Add(1)
				}
				if len(ready) == 0 {
					gaps.Add(1)
				}
			}
		}
	}()
	return func() {
		h.t.Helper()
		h.object("Service", "metrics-server").wantField(".spec.selector.k8s-app", "metrics-server")
		h.legacyPods(selector, 1)
		deleted := h.audited(mark).Verb("delete").Where(func(r audit.Request) bool { return r.Resource == "services" && r.Name != "kube-dns-headless" })
		if seen.Load() < 2 || gaps.Load() > 0 || len(deleted) > 0 {
			h.t.Errorf("the watch saw a ready pod %d times, and none %d times; deleted Services: %v", seen.Load(), gaps.Load(), deleted)
		}
	}
}

func legacyPodServes(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
		}
	}
	return false
}
