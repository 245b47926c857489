// Command tools finds or installs the named programs, or all that development needs, and prints their paths.
package main

import (
	"context"
	"flag"
	"fmt"

	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

func main() {
	kubeVersion := flag.String("kube-version", tools.KubeVersion(), "the `version` of the Kubernetes programs")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = tools.Names()
	}
	process.Main("tools", func(ctx context.Context) error {
		for _, name := range names {
			path, err := tools.FindFor(ctx, name, *kubeVersion)
			if err != nil {
				return err
			}
			fmt.Println(path)
		}
		return nil
	})
}
