// Command addonctl inspects and controls the addons that Ballast manages.
package main

import (
	"os"

	_ "ballast.sh/ballast/addons/headstart" // Its init starts the child that renders.
	"ballast.sh/ballast/operator/ctl"
)

func main() {
	os.Exit(ctl.Main(os.Args[1:]))
}
