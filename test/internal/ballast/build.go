// Package ballast builds Ballast's two programs, and runs the operator against a local cluster.
package ballast

import (
	"context"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"ballast.sh/ballast/test/internal/tools"
)

// OperatorProgram and Addonctl build a program on their first call, and return its path.
var (
	OperatorProgram = sync.OnceValues(func() (string, error) { return build("addon-operator") })
	Addonctl        = sync.OnceValues(func() (string, error) { return build("addonctl") })
)

// build uses the race detector if this process does. The folder lasts, so that an unchanged program is not linked again.
func build(name string) (string, error) {
	root, err := tools.Root()
	if err != nil {
		return "", err
	}
	folder, race, cgo := "test", "-race=false", "CGO_ENABLED=0"
	if raceEnabled() {
		folder, race, cgo = "test-race", "-race", "CGO_ENABLED=1"
	}
	path := filepath.Join(root, "bin", folder, name)
	return path, tools.Go(context.Background(), []string{cgo}, "build", race, "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/"+name)
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
