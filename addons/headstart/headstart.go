// Package headstart speeds up the commands of addonctl that render charts. It only has to be imported.
//
// For a small chart most of the time goes to the libraries' initialisation, once in addonctl and once in the child that renders.
// Go initialises this package before them, since it imports none, and so the two processes start side by side. Only speed depends on that.
package headstart

import (
	"os"

	"ballast.sh/ballast/addons/internal/sandbox/spawn"
)

// padding counts as heap, and so puts the first collection off until as much again is in use. It is never touched, and takes no memory.
var padding []byte //nolint:unused // It only has to be kept.

func init() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case "template", "lint", "diff":
		spawn.Hurry()
		padding = make([]byte, 32<<20)
	}
}
