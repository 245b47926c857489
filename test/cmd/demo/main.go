// Command demo plays the CoreDNS incident twice on a local cluster: under a loop that behaves like
// the old operator, and then under Ballast, which also catches a bad Corefile and a bad network agent.
// Every figure that it prints is counted as it runs.
package main

import (
	"context"
	"errors"
	"fmt"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/replicas"
	"ballast.sh/ballast/test/internal/tools"
)

const (
	namespace = "kube-system"
	nodes     = 6
)

// demo is the stage on which both acts play.
type demo struct {
	*cluster.Cluster
	screen     screen
	autoscaler *dnsautoscaler.Autoscaler
	operator   *ballast.Operator
	// watch follows CoreDNS's replicas from start to end, and told counts its moves that have been shown.
	watch *replicas.Watch
	told  int
}

func main() { process.Main("demo", run) }

func run(ctx context.Context) (err error) {
	// Building comes first, so that the play is not held up in the middle.
	for _, build := range []func() (string, error){ballast.OperatorProgram, ballast.Addonctl} {
		if _, err := build(); err != nil {
			return err
		}
	}
	if _, err := tools.Find(ctx, "coredns"); err != nil {
		return err
	}
	d := &demo{screen: newScreen()}
	d.screen.heading("The cluster")
	if d.Cluster, err = cluster.Start(ctx, cluster.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.stop()) }()
	if err := d.Nodes.Resize(ctx, nodes); err != nil {
		return err
	}
	d.screen.say("A real Kubernetes %s control plane, with %d stand-in nodes of %d cores each.", tools.KubeVersion(), nodes, node.Cores)
	return d.play(ctx)
}

func (d *demo) play(ctx context.Context) error {
	before, err := d.underTheOldOperator(ctx)
	if err != nil {
		return err
	}
	after, err := d.underBallast(ctx)
	if err != nil {
		return err
	}
	if err := d.ordinaryDay(ctx); err != nil {
		return err
	}
	if err := d.badCorefile(ctx); err != nil {
		return err
	}
	if err := d.badAgent(ctx); err != nil {
		return err
	}
	d.screen.scoreboard(before, after)
	for _, args := range [][]string{{"status", "coredns"}, {"history", "coredns", "--object=deployment/coredns"}} {
		if err := d.addonctl(ctx, args...); err != nil {
			return err
		}
	}
	fmt.Print("\nStand-in pods answer no queries, so the DNS checks are unverified here. make test-node runs them for real.")
	fmt.Print("\nTo try it by hand, run make dev.\n")
	return d.verdict(ctx, before)
}

// verdict makes the demo fail if the incident did not happen, or did not stop.
func (d *demo) verdict(ctx context.Context, before score) error {
	moves, err := d.watch.Moves(ctx)
	if err != nil {
		return err
	}
	if all := len(moves.Dips(dnsautoscaler.Manager)); before.scaleDowns == 0 || all != before.scaleDowns {
		return fmt.Errorf("CoreDNS was scaled down %d times under the old operator, and %d since", before.scaleDowns, all-before.scaleDowns)
	}
	return nil
}

func (d *demo) stop() error {
	if d.autoscaler != nil {
		d.autoscaler.Stop()
	}
	if d.operator != nil {
		d.operator.Kill()
	}
	return d.Stop()
}
