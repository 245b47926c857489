// Command addon-operator keeps a Kubernetes cluster's addons at their declared state.
package main

import (
	"os"

	"ballast.sh/ballast/operator"
)

func main() {
	os.Exit(operator.Main(os.Args[1:]))
}
