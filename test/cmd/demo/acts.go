package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/oldoperator"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/replicas"
)

// addon asks for one replica, as the old operator's manifest does.
const addon = `apiVersion: ballast.sh/v1
kind: Addon
metadata: {name: coredns}
spec:
  chart: {name: coredns}
  adopt: true
  values: {replicas: 1}
`

var upgraded = strings.Replace(addon, "{replicas: 1}", "{replicas: 1, upstreams: [192.0.2.53]}", 1)

func (d *demo) underTheOldOperator(ctx context.Context) (score, error) {
	deployments, err := d.Resource("Deployment", namespace)
	if err != nil {
		return score{}, err
	}
	if d.watch, err = replicas.Start(ctx, deployments, "coredns"); err != nil {
		return score{}, err
	}
	manifests, err := oldoperator.Manifests(ctx, `{"replicas": 1, "clusterIP": "10.96.0.10"}`)
	if err != nil {
		return score{}, err
	}
	old, err := oldoperator.Install(ctx, d.Cluster, manifests)
	if err != nil {
		return score{}, err
	}
	if err := d.Apply(ctx, "kubectl", "", oldoperator.Workload); err != nil {
		return score{}, err
	}
	if d.autoscaler, err = dnsautoscaler.Start(ctx, d.Cluster, namespace, "kube-dns-autoscaler"); err != nil {
		return score{}, err
	}
	d.screen.say("CoreDNS's manifest says 1 replica. The real DNS autoscaler wants 2 for a cluster of this size.")
	d.screen.say("It looks every 5 minutes; here those pass in %v.", roundTime)

	d.screen.heading("1. Under the old operator")
	d.screen.say("It sends the whole Deployment again whenever its resourceVersion has risen.\n")
	stop, err := d.startWatch(ctx)
	if err != nil {
		return score{}, err
	}
	counted, err := d.rounds(ctx, oldoperator.User, old.Reconcile)
	return counted, errors.Join(err, stop())
}

func (d *demo) underBallast(ctx context.Context) (_ score, err error) {
	d.screen.heading("2. Under Ballast")
	d.screen.say("The old operator is stopped, and Ballast adopts the same objects:\n")
	d.screen.quote(addon)
	if d.operator, err = ballast.StartOperator(ctx, d.Cluster, ballast.Options{Args: []string{"--leader-elect"}}); err != nil {
		return score{}, err
	}
	if err := d.Apply(ctx, "kubectl", "", addon); err != nil {
		return score{}, err
	}
	if err := d.waitReady(ctx, "coredns"); err != nil {
		return score{}, err
	}
	// Ballast needs no prompting: it watches, and is free to act at any moment.
	return d.rounds(ctx, d.operator.User.Name, func(context.Context) error { return nil })
}

// ordinaryDay shows that Ballast's silence is not neglect.
func (d *demo) ordinaryDay(ctx context.Context) error {
	d.screen.heading("3. Still managed")
	for _, step := range []struct {
		what string
		do   func(context.Context) error
	}{
		{"The cluster grows to 10 nodes", d.grow},
		{"The Corefile is upgraded, and soaks", d.upgrade},
		{"A wrong image is set by hand, and repaired", d.meddle},
	} {
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("%s: %w", strings.ToLower(step.what), err)
		}
		if err := d.tell(ctx, fmt.Sprintf("%-43s", step.what)); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) grow(ctx context.Context) error {
	if err := d.Nodes.Resize(ctx, 10); err != nil {
		return err
	}
	return poll.Until(ctx, time.Minute, func() error {
		if err := d.autoscaler.Poll(); err != nil {
			return err
		}
		coredns, err := d.coredns(ctx)
		if err == nil && *coredns.Spec.Replicas < 3 {
			return errors.New("the autoscaler has not counted the new nodes")
		}
		return err
	})
}

func (d *demo) upgrade(ctx context.Context) error {
	if err := d.Apply(ctx, "kubectl", "", upgraded); err != nil {
		return err
	}
	return d.waitReady(ctx, "coredns")
}

func (d *demo) meddle(ctx context.Context) error {
	const image = "coredns:latest"
	patch := `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "` + image + `"}]`
	if _, err := d.Clientset.AppsV1().Deployments(namespace).Patch(ctx, "coredns", types.JSONPatchType,
		[]byte(patch), metav1.PatchOptions{FieldManager: "kubectl-set"}); err != nil {
		return err
	}
	return poll.Until(ctx, time.Minute, func() error {
		coredns, err := d.coredns(ctx)
		if err == nil && coredns.Spec.Template.Spec.Containers[0].Image == image {
			return errors.New("the image is still wrong")
		}
		return err
	})
}

func (d *demo) waitReady(ctx context.Context, name string) error {
	program, err := ballast.Addonctl()
	if err == nil {
		_, err = process.Output(d.Command(ctx, d.Kubeconfig, program, "wait", name, "--allow-unverified", "--timeout=1m"))
	}
	return err
}

// addonctl shows a command, and lets it print to the terminal.
func (d *demo) addonctl(ctx context.Context, args ...string) error {
	program, err := ballast.Addonctl()
	if err != nil {
		return err
	}
	d.screen.heading("$ addonctl " + strings.Join(args, " "))
	cmd := d.Command(ctx, d.Kubeconfig, program, args...)
	cmd.Env = append(cmd.Env, "ADDONCTL_HISTORY_URL="+d.operator.HistoryURL(), "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
