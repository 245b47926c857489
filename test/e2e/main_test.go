// Package e2e runs Ballast's real programs against a real control plane.
// harness_test.go is where to start reading.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// takeTurn limits what runs at once. Under go test's own limit, tests that wait for a cluster would hold up the rest.
	_ = flag.Set("test.parallel", "1000") // The command line, parsed later, still wins.
	debug.SetGCPercent(400)               // Polling makes much garbage, and little is kept.
	code, err := runSuite(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		code = 1
	}
	os.Exit(code)
}

// runSuite has every child report its data races to one folder, whoever reads its output and however it ends.
func runSuite(m *testing.M) (int, error) {
	races, err := os.MkdirTemp("", "ballast-races-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(races)
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(races, "race")); err != nil {
		return 0, err
	}
	code := m.Run()
	if err := stopClusters(); err != nil {
		return 0, err
	}
	return code, raceReports(races)
}

func raceReports(dir string) error {
	reports, err := os.ReadDir(dir)
	if err != nil || len(reports) == 0 {
		return err
	}
	first, err := os.ReadFile(filepath.Join(dir, reports[0].Name()))
	if err != nil {
		return err
	}
	return fmt.Errorf("%d of the programs that were run had data races; the first:\n%s", len(reports), first)
}
