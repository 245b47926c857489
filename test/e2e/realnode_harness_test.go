//go:build realnode

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/chartrepo"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/lookups"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/realnode"
	"ballast.sh/ballast/test/internal/tools"
)

const operatorPods = "app.kubernetes.io/name=ballast"

// An emulated node can take a minute to unpack an image and start it.
func init() { patience = 5 * time.Minute }

// onRealNode gives the test the one cluster whose node is real. Such tests run in turn, and each starts with no DNS and no Ballast.
// Those that make test-node's short form leaves out call it through onRealNodeLong.
func onRealNode(t *testing.T) *harness {
	t.Helper()
	return onRealNodeOf(t, realnode.Networked)
}

func onRealNodeLong(t *testing.T) *harness {
	t.Helper()
	skipIfShort(t)
	return onRealNode(t)
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("not part of the short form")
	}
}

func onRealNodeOf(t *testing.T, kind realnode.Kind) *harness {
	t.Helper()
	h := newHarness(t, realCluster.startWith(t, func(ctx context.Context) (*cluster.Cluster, error) {
		return realnode.StartCluster(ctx, testing.Short(), kind)
	}))
	h.check(h.cluster.Nodes.(*realnode.Pool).SetKind(h.ctx, kind))
	// A pod cannot reach the tests' loopback.
	listener, err := net.Listen("tcp", realnode.Host+":0")
	h.check(err)
	h.repo = chartrepo.StartOn(listener)
	t.Cleanup(h.repo.Close)
	h.reused = true
	h.operatorPodUser = "system:serviceaccount:" + ballast.Namespace + ":ballast"
	h.describeNodes = h.describeRealNodes
	t.Cleanup(h.sweep)
	return h.in(metav1.NamespaceSystem)
}

// pushedOperators holds the versions that the nodes' registry has.
var pushedOperators = map[string]bool{}

// installOperatorPod builds and pushes the operator's image as a user does, and runs addonctl install.
func (h *harness) installOperatorPod(version string, flags ...string) {
	h.t.Helper()
	image := realnode.Registry + "/ballast:" + version
	if !pushedOperators[version] {
		root, err := tools.Root()
		h.check(err)
		h.run(exec.CommandContext(h.ctx, "make", "-C", root, "image", "IMAGE="+image, "PLATFORMS=linux/amd64", "VERSION="+version)).wantCode(0)
		pushedOperators[version] = true
	}
	// The node outlives the test, and the next test should not find this one's log.
	flags = append([]string{"--image=" + image, "--set=storage.hostPath=/var/lib/" + h.name, "--timeout=" + patience.String()}, flags...)
	h.in(ballast.Namespace).installBallast(flags...).wantCode(0)
}

// containers lists the IDs of the containers that the matching pods run, which change if one restarts.
func (h *harness) containers(selector string) []string {
	h.t.Helper()
	return h.containersOf(metav1.ListOptions{LabelSelector: selector})
}

func (h *harness) containersOn(node, selector string) []string {
	h.t.Helper()
	return h.containersOf(metav1.ListOptions{LabelSelector: selector, FieldSelector: "spec.nodeName=" + node})
}

func (h *harness) containersOf(options metav1.ListOptions) []string {
	h.t.Helper()
	pods, err := h.Clientset.CoreV1().Pods(h.namespace).List(h.ctx, options)
	h.check(err)
	var ids []string
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			if container.State.Running != nil && pod.DeletionTimestamp == nil {
				ids = append(ids, pod.Name+" "+container.ContainerID)
			}
		}
	}
	if len(ids) == 0 {
		h.fail("no container runs in the pods with %s %s", options.LabelSelector, options.FieldSelector)
	}
	return ids
}

// dnsQuery asks the kube-dns Service for a name.
func (h *harness) dnsQuery(name, want string) lookups.Query {
	h.t.Helper()
	return lookups.Query{Server: h.object("Service", "kube-dns").field(".spec.clusterIP") + ":53", Name: name, Want: want}
}

// waitClusterDNSAnswers waits until the kube-dns Service gives this address for a name.
func (h *harness) waitClusterDNSAnswers(name, want string) {
	h.t.Helper()
	h.eventually(name+" to resolve", h.dnsQuery(name, want).Ask)
}

// dnsLoad is a steady rate of lookups through the kube-dns Service.
type dnsLoad struct {
	h    *harness
	load *lookups.Load
}

// startDNSLoad waits until DNS works, and then starts a load. When the test ends, DNS is removed as a control:
// the test fails if the load does not notice.
func (h *harness) startDNSLoad(sockets lookups.Sockets) *dnsLoad {
	h.t.Helper()
	query := h.dnsQuery("kubernetes.default.svc.cluster.local", controlplane.ServiceAddress)
	h.eventually("cluster DNS to work", query.Ask)
	ctx, stop := context.WithCancel(context.Background())
	h.t.Cleanup(stop)
	load, err := lookups.Start(ctx, query, sockets)
	h.check(err)
	h.t.Cleanup(func() {
		load.Take()
		h.sweep()
		if control := load.Take(); control.Failed == 0 {
			h.t.Errorf("the load did not notice that DNS was removed: %v", control)
		} else {
			h.t.Logf("control, with DNS removed: %v", control)
		}
	})
	return &dnsLoad{h: h, load: load}
}

// take logs and returns what the load saw since it was last asked. It first waits until no DNS pod is still
// shutting down, since that is when lookups are lost.
func (l *dnsLoad) take(during string) lookups.Result {
	h := l.h
	h.t.Helper()
	h.eventually("the old DNS pods to go", func() error {
		if all, staying := len(h.list("Pod", dnsPods)), len(h.podNames(dnsPods)); all != staying {
			return fmt.Errorf("%d are terminating", all-staying)
		}
		return nil
	})
	result := l.load.Take()
	h.t.Logf("%s: %v", during, result)
	if result.Asked == 0 {
		h.fail("%s: the load asked nothing", during)
	}
	return result
}

// wantNoFailures fails the test if a lookup has failed since the load was last asked.
func (l *dnsLoad) wantNoFailures(during string) {
	l.h.t.Helper()
	if result := l.take(during); result.Failed > 0 {
		l.h.fail("%s: %v", during, result)
	}
}

// describeRealNodes gives the state and last output of every pod, and the end of each node's console.
func (h *harness) describeRealNodes(ctx context.Context) string {
	var text strings.Builder
	pods, err := h.Clientset.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Sprintf("--- no pods to show: %v\n", err)
	}
	for _, pod := range pods.Items {
		options := &corev1.PodLogOptions{Container: pod.Spec.Containers[0].Name, TailLines: new(int64(30))}
		logs, err := h.Clientset.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
		fmt.Fprintf(&text, "--- pod %s is %s on %q\n%s", pod.Name, pod.Status.Phase, pod.Spec.NodeName, logs)
		if err != nil {
			fmt.Fprintf(&text, "\nit has no output (%v), and its status is %v\n", err, pod.Status.String())
		}
	}
	consoles, _ := filepath.Glob(filepath.Join(h.cluster.Dir, "node-*.log")) // The pattern is valid.
	for _, path := range consoles {
		console, _ := os.ReadFile(path) // An empty console says enough.
		fmt.Fprintf(&text, "--- end of %s\n%s\n", filepath.Base(path), process.Tail(string(console), 40))
	}
	return text.String()
}
