// Package ballast builds Ballast's programs, and runs the operator against a local cluster.
package ballast

import (
	"context"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"ballast.sh/ballast/test/internal/tools"
)

// Each of these builds a program on its first call, and returns its path. All are in one folder.
var (
	// OperatorProgram has the race detector if this process does.
	OperatorProgram = sync.OnceValues(func() (string, error) { return build("cmd/addon-operator", "addon-operator", raceEnabled()) })
	// ClockedProgram is OperatorProgram, on a clock that Operator.Clock can move.
	ClockedProgram = sync.OnceValues(func() (string, error) {
		return build("test/cmd/addon-operator-clocked", "addon-operator-clocked", raceEnabled())
	})
	// Addonctl never has it, since it is run thousands of times and the detector makes each run several times dearer.
	Addonctl = sync.OnceValues(func() (string, error) { return build("cmd/addonctl", "addonctl", false) })
	// TrustProgram has one goroutine, and its libraries take minutes to build a second way.
	TrustProgram = sync.OnceValues(func() (string, error) { return build("cmd/addon-trust", "addon-trust", false) })

	raceAddonctl = sync.OnceValues(func() (string, error) { return build("cmd/addonctl", "addonctl-race", true) })
)

// ConcurrentAddonctl is Addonctl, with the race detector if this process has it.
func ConcurrentAddonctl() (string, error) {
	if raceEnabled() {
		return raceAddonctl()
	}
	return Addonctl()
}

// build writes to a folder that lasts, so that an unchanged program is not linked again.
func build(program, file string, race bool) (string, error) {
	root, err := tools.Root()
	if err != nil {
		return "", err
	}
	folder := "test"
	if raceEnabled() {
		folder = "test-race"
	}
	flag, cgo := "-race=false", "CGO_ENABLED=0"
	if race {
		flag, cgo = "-race", "CGO_ENABLED=1"
	}
	path := filepath.Join(root, "bin", folder, file)
	return path, tools.Go(context.Background(), []string{cgo}, "build", flag, "-buildvcs=false", "-ldflags=-w", "-o", path, "./"+program)
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
