package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/test/internal/chartrepo"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/poll"
)

// agentTemplate is all of a chart, which brings no checks.
const agentTemplate = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: agent, image: %q}]
`

// badImage has a stand-in pod stay Ready, and make its node NotReady.
const badImage = "agent:2-" + node.BreaksNode

// badAgent shows a network agent that breaks each node being stopped at the first.
func (d *demo) badAgent(ctx context.Context) error {
	d.screen.heading("5. A bad network agent stops at one node")
	d.screen.say("Its new version stays Ready, and breaks the node that it runs on. The Addon has nothing but the chart.\n")
	repository := chartrepo.Start()
	defer repository.Close()
	apply := func(image string) error {
		chart, err := repository.Publish("agent", chartrepo.Files{"templates/daemonset.yaml": fmt.Sprintf(agentTemplate, image)})
		if err != nil {
			return err
		}
		return d.Apply(ctx, "kubectl", "", fmt.Sprintf(
			"{apiVersion: ballast.sh/v1, kind: Addon, metadata: {name: agent}, spec: {chart: {name: agent, repository: %q, version: %s}}}",
			chart.Repository, chart.Version))
	}
	if err := apply("agent:1"); err != nil {
		return err
	}
	if err := d.waitReady(ctx, "agent"); err != nil {
		return err
	}
	broken := map[string]bool{}
	if err := d.showNodes(ctx, "Version 1 runs", 0, broken); err != nil {
		return err
	}
	if err := apply(badImage); err != nil {
		return err
	}
	if err := d.showNodes(ctx, "Version 2 goes to the canary node", 1, broken); err != nil {
		return err
	}
	if err := d.showNodes(ctx, "Ballast rolls it back", 0, broken); err != nil {
		return err
	}
	if len(broken) != 1 || d.waitReady(ctx, "agent") == nil {
		return fmt.Errorf("the agent broke %d nodes, or passed", len(broken))
	}
	return d.addonctl(ctx, "history", "agent", "--type=CanaryStarted,Failed,RolledBack")
}

// showNodes waits until so many nodes are NotReady, and shows a dot or a ring for each node. It adds any that it sees NotReady to broken.
func (d *demo) showNodes(ctx context.Context, label string, notReady int, broken map[string]bool) error {
	return poll.Until(ctx, 3*time.Minute, func() error {
		all, err := d.Clientset.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var row string
		for _, n := range all.Items {
			if isReady(n) {
				row += d.screen.paint(green, "●")
			} else {
				row += d.screen.paint(red, "○")
				broken[n.Name] = true
			}
		}
		if strings.Count(row, "○") != notReady {
			return errors.New("the nodes are " + row)
		}
		d.screen.say("%-43s  %s", label, row)
		return nil
	})
}

func isReady(n corev1.Node) bool {
	for _, condition := range n.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}
