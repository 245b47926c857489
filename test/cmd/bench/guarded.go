package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/chartrepo"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/poll"
)

const podsPerNode = 30

// agentChart is a node agent, and a ConfigMap that only it mounts.
const agentChart = `
apiVersion: v1
kind: ConfigMap
metadata: {name: agent}
data: {version: "{{ .Values.version }}"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      volumes: [{name: conf, configMap: {name: agent}}]
      containers: [{name: agent, image: "registry.example/agent:{{ .Values.version }}"}]
`

// guardedFigures are those of one size of cluster.
type guardedFigures struct{ time, requests, memory figure }

var (
	smallGuarded = guardedFigures{smallGuardedTime, smallGuardedRequests, smallGuardedMemory}
	largeGuarded = guardedFigures{largeGuardedTime, largeGuardedRequests, largeGuardedMemory}
)

func (g guardedFigures) rows(nodes int, f figures) []row {
	none := math.NaN()
	what := fmt.Sprintf("A guarded upgrade on %d nodes: ", nodes)
	return []row{
		{what + "time", "%.0f s", f.median(g.time) / 1000, none, none},
		{what + "requests", "%.0f", f.median(g.requests), none, none},
		{what + "memory added", "%.0f MiB", f.median(g.memory), 30, none},
	}
}

func measureGuarded(ctx context.Context, s settings, found figures) error {
	return smallGuarded.measure(ctx, s, s.nodes, found)
}

func measureLargeGuarded(ctx context.Context, s settings, found figures) error {
	return largeGuarded.measure(ctx, s, s.nodes*largeFactor, found)
}

// measure upgrades a DaemonSet with the default canary, checks and soak, whose waits are most of the time.
// It does not use withRig: nodes renew their Leases, so a large cluster never rests, and an etcd that syncs would only slow the set-up.
func (g guardedFigures) measure(ctx context.Context, s settings, nodes int, found figures) (err error) {
	r := &rig{settings: s, repo: chartrepo.Start()}
	defer r.repo.Close()
	if r.chart, err = r.repo.Publish("agent", chartrepo.Files{"templates/all.yaml": agentChart}); err != nil {
		return err
	}
	if r.Cluster, err = cluster.Start(ctx, cluster.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Stop()) }()
	if err := r.fillNodes(ctx, nodes); err != nil {
		return err
	}
	if err := r.startOperator(ctx, "--probe-image=ballast:bench"); err != nil {
		return err
	}
	defer r.operator.Kill()
	return g.measureUpgrade(ctx, r, nodes, found)
}

// measureUpgrade counts memory from the install of one ConfigMap, which pays for what any render needs. It does not count from the
// agent's install, since what that has left behind would hide the upgrade's own.
func (g guardedFigures) measureUpgrade(ctx context.Context, r *rig, nodes int, found figures) error {
	chart, err := r.repo.Publish("plain", chartrepo.Files{"templates/all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"})
	if err != nil {
		return err
	}
	plain, err := r.peakMemory(func() error {
		err := r.applyAndWait(ctx, "plain", v1.AddonSpec{Namespace: "plain", Chart: chart})
		return errors.Join(err, poll.Sleep(ctx, copyDelay))
	})
	if err != nil {
		return err
	}
	if err := r.runAgent(ctx, 1, nodes); err != nil {
		return err
	}
	var peak float64
	began := time.Now()
	requests, err := r.Audit.WorkDuring(r.operator.User.Name, func() (err error) {
		peak, err = r.peakMemory(func() error { return r.runAgent(ctx, 2, nodes) })
		return err
	})
	if err != nil {
		return err
	}
	found.add(g.time, milliseconds(time.Since(began)))
	found.add(g.requests, float64(len(requests)))
	found.add(g.memory, peak-plain)
	if r.listRequests {
		listRequests("guarded upgrade", requests)
	}
	return r.wantOutput(ctx, r.Kubeconfig, "CanaryPassed", "history", "agent")
}

// runAgent returns once the addon is Ready, and wants every node to run that version then.
func (r *rig) runAgent(ctx context.Context, version, nodes int) error {
	spec := v1.AddonSpec{Namespace: "agent", Chart: r.chart, ValuesYAML: fmt.Sprint("version: ", version)}
	if err := r.applyAndWait(ctx, "agent", spec); err != nil {
		return err
	}
	var set appsv1.DaemonSet
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: "agent", Name: "agent"}, &set); err != nil {
		return err
	}
	if updated := int(set.Status.UpdatedNumberScheduled); updated != nodes {
		return fmt.Errorf("version %d of the agent is Ready on %d nodes of %d", version, updated, nodes)
	}
	return nil
}

// fillNodes adds nodes, and pods on them. Those have no controller and are born on their nodes, which is the cheapest way to get them.
func (r *rig) fillNodes(ctx context.Context, nodes int) error {
	if err := r.Nodes.Resize(ctx, nodes); err != nil {
		return err
	}
	pods := r.Clientset.CoreV1().Pods(metav1.NamespaceSystem)
	err := fleet.Each(ctx, nodes*podsPerNode, func(ctx context.Context, i int) error {
		_, err := pods.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("other-", i)},
			Spec: corev1.PodSpec{
				NodeName:   node.Name(i%nodes + 1),
				Containers: []corev1.Container{{Name: "app", Image: "registry.example/other:1.0.0"}},
			},
		}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	return poll.Until(ctx, 30*time.Minute, func() error {
		time.Sleep(2 * time.Second)
		pending, err := pods.List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending", Limit: 1})
		if err == nil && len(pending.Items) > 0 {
			return errors.New("some pods have not started")
		}
		return err
	})
}
