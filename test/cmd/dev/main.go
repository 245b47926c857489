// Command dev runs a local cluster and the operator until it is interrupted. Its arguments go to the operator.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

const nodes = 3

const welcome = `
Kubernetes %s and the operator are running, on loopback. The %d nodes are stand-ins:
no container runs, and a pod turns Ready unless its image contains "broken".

To point kubectl and addonctl at this cluster, run this in another terminal:

  . %s

If Ballast is new to you, follow docs/tutorial.md from there. It takes 15 minutes.

Metrics are at http://%s/metrics. Ctrl-C stops everything and deletes the cluster.

`

func main() { process.Main("dev", run) }

func run(ctx context.Context) (err error) {
	root, err := tools.Root()
	if err != nil {
		return err
	}
	bin := filepath.Join(root, "bin")
	fmt.Println("Starting a local cluster.")
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	if err := c.Nodes.Resize(ctx, nodes); err != nil {
		return err
	}
	// The Lease is how addonctl knows that the operator is running.
	args := append([]string{"--leader-elect"}, os.Args[1:]...)
	operator, err := ballast.StartOperator(ctx, c, ballast.Options{Program: filepath.Join(bin, "addon-operator"), Args: args})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, operator.Stop()) }()
	envFile, err := writeEnvironment(ctx, bin, c, operator)
	if err != nil {
		return err
	}
	defer os.Remove(envFile)
	fmt.Printf(welcome, tools.KubeVersion(), nodes, envFile, operator.MetricsAddr)
	return follow(ctx, operator)
}

// writeEnvironment makes a file that points a shell's kubectl and addonctl at the cluster.
func writeEnvironment(ctx context.Context, bin string, c *cluster.Cluster, operator *ballast.Operator) (string, error) {
	kubectl, err := tools.Find(ctx, "kubectl")
	if err != nil {
		return "", err
	}
	path := filepath.Join(bin, "dev.env")
	script := fmt.Sprintf("export KUBECONFIG=%q\nexport ADDONCTL_HISTORY_URL=%q\nexport PATH=%q\n",
		c.Kubeconfig, operator.HistoryURL(), bin+":"+filepath.Dir(kubectl)+":$PATH")
	return path, os.WriteFile(path, []byte(script), 0o600)
}

// follow prints the operator's output until it exits or the context ends.
func follow(ctx context.Context, operator *ballast.Operator) error {
	log, err := os.Open(operator.LogFile)
	if err != nil {
		return err
	}
	defer log.Close()
	for {
		running := operator.Running()
		if _, err := io.Copy(os.Stdout, log); err != nil || !running {
			return err
		}
		if poll.Sleep(ctx, 100*time.Millisecond) != nil {
			return nil
		}
	}
}
