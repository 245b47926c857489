package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/poll"
)

// withProbes is the flag without which an operator runs no probe pod.
const withProbes = "--probe-image=ballast:test"

// agentChart is a node agent, named after its Addon, with a ConfigMap that only it mounts. Its values are those of agentValues.
func agentChart() chartFiles {
	return chartOf(
		chartConfigMap(releaseName, "version: '{{ .Values.version }}'"),
		workload{
			kind: "DaemonSet", name: releaseName, image: "agent:{{ .Values.version }}",
			podMetadata: "annotations: {" + node.StopAnnotation + ": '{{ .Values.stop }}'}",
			pod: "hostNetwork: true, tolerations: [{{ .Values.toleration }}], " +
				"volumes: [{name: conf, configMap: {name: " + releaseName + "}}]",
			spec: "updateStrategy: {rollingUpdate: { {{ .Values.rolling }} }}",
		}.yaml(),
	).With(chartFiles{"values.yaml": `{version: first, stop: 0s, toleration: "{operator: Exists}", rolling: "maxUnavailable: 50%"}`})
}

// agentValues takes the version, which may name a harm such as node.BreaksNode, and more members.
func agentValues(version string, more ...string) addonEdit {
	return withValues("{" + strings.Join(append(more, "version: "+version), ", ") + "}")
}

// criticalChart is a Deployment that is named after its Addon, and whose priority makes its upgrades critical. It takes agentValues.
func criticalChart() chartFiles {
	return chartOf(workload{name: releaseName, image: "controller:{{ .Values.version }}", pod: "priorityClassName: system-cluster-critical"}.yaml()).
		With(chartFiles{"values.yaml": "version: first"})
}

// agentCluster is a cluster with several nodes, and pods on them that are no addon's.
type agentCluster struct {
	*harness
	nodes *node.Pool
	pods  *podRecord
	// clock is the operator's. It is unset unless startAgentCluster started that.
	clock testClock
	// jump is how far hurry moves it at a time. It must divide node.LeasePeriod.
	jump time.Duration
}

// newAgentCluster does not start an operator.
func newAgentCluster(h *harness, nodes int) *agentCluster {
	h.t.Helper()
	c := &agentCluster{harness: h, nodes: h.standIns(), pods: recordPods(h), jump: 2 * time.Second}
	h.setNodes(nodes)
	c.setBystanders(nodes)
	return c
}

// setBystanders runs this many pods that are no addon's.
func (c *agentCluster) setBystanders(n int) {
	c.t.Helper()
	c.apply("user", workload{name: "bystander", spec: fmt.Sprint("replicas: ", n)}.yaml())
	c.object("Deployment", "bystander").waitField(".status.readyReplicas", fmt.Sprint(n))
}

// startAgentCluster runs an operator on the test's clock, with these flags.
func startAgentCluster(h *harness, nodes int, args ...string) *agentCluster {
	h.t.Helper()
	c := newAgentCluster(h, nodes)
	_, c.clock = h.startOperatorWithClock(ballast.Options{Args: args})
	return c
}

// step runs a subtest on the same cluster. After one that failed, the cluster may be in any state, so the test ends.
func (c *agentCluster) step(name string, run func(c *agentCluster)) {
	c.t.Helper()
	passed := c.t.Run(name, func(t *testing.T) {
		view := *c
		view.harness = c.with(t)
		run(&view)
	})
	if !passed {
		c.t.FailNow()
	}
}

// hurry makes time pass quickly while it waits, for the operator and for the nodes' Leases.
// The clock jumps only while the pods are at rest, so that a busy machine does not look like a slow cluster.
func (c *agentCluster) hurry(wait func()) {
	c.t.Helper()
	const pause = 100 * time.Millisecond
	ctx, cancel := context.WithCancel(c.ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() {
		for passed := time.Duration(0); poll.Sleep(ctx, pause) == nil; {
			if !c.pods.atRest(2 * pause) {
				continue
			}
			if c.clock.operator != nil {
				c.clock.Step(c.jump)
			}
			passed += c.jump
			if passed%node.LeasePeriod == 0 {
				_ = c.nodes.RenewLeases(ctx) // The next renewal makes up for one that failed.
			}
		}
	})
	wait()
}

// pass lets this much of the operator's time pass.
func (c *agentCluster) pass(d time.Duration) {
	c.t.Helper()
	end := c.clock.Now().Add(d)
	c.hurry(func() {
		c.eventually("time to pass", func() error {
			if left := end.Sub(c.clock.Now()); left > 0 {
				return fmt.Errorf("%v is left", left)
			}
			return nil
		})
	})
}

// waitWell waits until every node and every pod is Ready.
func (c *agentCluster) waitWell() {
	c.t.Helper()
	c.eventually("every node and pod to be Ready", func() error {
		nodes, err := c.Clientset.CoreV1().Nodes().List(c.ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, n := range nodes.Items {
			if n.Status.Conditions[0].Status != corev1.ConditionTrue {
				return fmt.Errorf("%s is not", n.Name)
			}
		}
		for _, pod := range c.pods.in(c.namespace) {
			if !podIsReady(pod) {
				return fmt.Errorf("%s on %s is not", pod.Name, pod.Spec.NodeName)
			}
		}
		return nil
	})
}

func podIsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (c *agentCluster) readyAgents(version string) []*corev1.Pod {
	return slices.DeleteFunc(c.pods.in(c.namespace), func(pod *corev1.Pod) bool {
		return pod.Spec.Containers[0].Image != "agent:"+version || !podIsReady(pod) || pod.DeletionTimestamp != nil
	})
}

// waitCanary waits until exactly one node has a ready pod of this version, and returns that pod.
// The clock is not hurried, so the test then has most of the canary's 30 seconds.
func (c *agentCluster) waitCanary(version string) *corev1.Pod {
	c.t.Helper()
	var found []*corev1.Pod
	c.eventually("a canary pod of "+version, func() error {
		found = c.readyAgents(version)
		if len(found) != 1 {
			return fmt.Errorf("there are %d", len(found))
		}
		return nil
	})
	return found[0]
}

// waitRuns waits until every node has an agent's pod of this version, the DaemonSet is as its chart says, and nothing temporary is left.
func (c *agentCluster) waitRuns(agent, version string) {
	c.t.Helper()
	c.eventually(agent+" to run "+version+" everywhere", func() error {
		var set appsv1.DaemonSet
		c.object("DaemonSet", agent).into(&set)
		pods := slices.DeleteFunc(c.pods.in(c.namespace), func(pod *corev1.Pod) bool { return pod.Labels["app"] != agent })
		if len(pods) != int(set.Status.DesiredNumberScheduled) {
			return fmt.Errorf("it has %d pods for %d nodes", len(pods), set.Status.DesiredNumberScheduled)
		}
		for _, pod := range append(pods, &corev1.Pod{Spec: set.Spec.Template.Spec}) {
			if image, mounts := pod.Spec.Containers[0].Image, pod.Spec.Volumes[0].ConfigMap.Name; image != "agent:"+version || mounts != agent {
				return fmt.Errorf("the pod or template %q runs %s, and mounts %s", pod.Name, image, mounts)
			}
		}
		return errors.Join(
			c.object("DaemonSet", agent).hasField(".spec.updateStrategy.type", "RollingUpdate"),
			c.object("ConfigMap", agent).hasField(".data.version", version),
			c.temporaryObjects(agent))
	})
}

// temporaryObjects names the copies of an addon's ConfigMap, and its probes, that are still there.
func (c *agentCluster) temporaryObjects(addon string) error {
	var left []string
	for _, object := range c.list("ConfigMap", "") {
		if strings.HasPrefix(object.GetName(), addon+"-") {
			left = append(left, "ConfigMap "+object.GetName())
		}
	}
	for _, kind := range []string{"Pod", "Service"} {
		for _, object := range c.in(ballast.Namespace).list(kind, node.ProbeLabel) {
			left = append(left, kind+" "+object.GetName())
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("these are left: %v", left)
	}
	return nil
}

// wantUpgraded waits for Ready, and fails at once if the addon stalls.
func (c *agentCluster) wantUpgraded(name string) *v1.Addon {
	c.t.Helper()
	var addon *v1.Addon
	c.hurry(func() {
		addon = c.addon(name).waitFor("Ready", func(addon *v1.Addon) bool { return addonIsReady(addon) || addon.Status.RolledBackTo != nil })
	})
	if addon.Status.RolledBackTo != nil {
		c.fail("%s was rolled back", name)
	}
	return addon
}

// wantFailure wants addonctl wait to exit 1, and it and the history to give these texts as the cause of the revision's failure.
func (c *agentCluster) wantFailure(name string, revision int64, texts func() []string) {
	c.t.Helper()
	var waited commandResult
	c.hurry(func() { waited = c.addonctlWait(name) })
	waited.wantCode(1).wantOutput(texts()...)
	failures := c.addon(name).history(store.Failed)
	if len(failures) == 0 {
		c.fail("the history has no failure")
	}
	last := failures[len(failures)-1]
	if last.Revision != revision || len(missingFrom(last.Message+" "+last.Cause, texts())) > 0 {
		c.fail("want a failure of revision %d that names %q, but the last is %+v", revision, texts(), last)
	}
}

// podRecord follows the cluster's pods, and remembers where each image has been.
type podRecord struct {
	store cache.Store

	mu      sync.Mutex
	nodes   map[string][]string
	changed time.Time
}

func recordPods(h *harness) *podRecord {
	h.t.Helper()
	informer := informers.NewPodInformer(h.Clientset, metav1.NamespaceAll, 0, nil)
	r := &podRecord{store: informer.GetStore(), nodes: map[string][]string{}}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: r.note, UpdateFunc: func(_, pod any) { r.note(pod) }, DeleteFunc: r.note,
	})
	h.check(err)
	go informer.RunWithContext(h.ctx)
	cache.WaitForCacheSync(h.ctx.Done(), informer.HasSynced)
	return r
}

func (r *podRecord) note(item any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed = time.Now()
	pod, ok := item.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" {
		return
	}
	if image := pod.Spec.Containers[0].Image; !slices.Contains(r.nodes[image], pod.Spec.NodeName) {
		r.nodes[image] = append(r.nodes[image], pod.Spec.NodeName)
	}
}

// reached lists the nodes that have ever had an agent of this version, the first one first.
func (r *podRecord) reached(version string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.nodes["agent:"+version])
}

func (r *podRecord) in(namespace string) (pods []*corev1.Pod) {
	for _, item := range r.store.List() {
		if pod := item.(*corev1.Pod); pod.Namespace == namespace {
			pods = append(pods, pod)
		}
	}
	return pods
}

// atRest reports whether no pod has changed for a while, and none has yet to be seen by the scheduler.
func (r *podRecord) atRest(while time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.changed) > while && !slices.ContainsFunc(r.store.List(), func(item any) bool {
		pod := item.(*corev1.Pod)
		return pod.Spec.NodeName == "" && len(pod.Status.Conditions) == 0
	})
}
