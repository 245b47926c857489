// Command tools finds or installs the named programs, or all that development needs, and prints their paths.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"ballast.sh/ballast/test/internal/tools"
)

func main() {
	kubeVersion := flag.String("kube-version", tools.KubeVersion(), "the `version` of the Kubernetes programs")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = tools.Names()
	}
	for _, name := range names {
		path, err := tools.FindFor(context.Background(), name, *kubeVersion)
		if err != nil {
			fmt.Fprintln(os.Stderr, "tools:", err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
