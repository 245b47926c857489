// Command compat fails if a CRD, or the Go API that the manual shows, has lost or changed something that the last release had.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/release"
	"ballast.sh/ballast/test/internal/tools"
)

const module = "ballast.sh/ballast"

func main() { process.Main("compat", run) }

func run(ctx context.Context) error {
	released, err := release.LastSource(ctx)
	if err != nil {
		return err
	}
	breaks, err := goBreaks(ctx, released)
	if err != nil {
		return err
	}
	for name, current := range map[string][]byte{"ballast.sh_addons.yaml": charts.CRD(), "ballast.sh_addonhistories.yaml": charts.HistoryCRD()} {
		crd, err := os.ReadFile(filepath.Join(released, "charts", "ballast", "crds", name))
		if err != nil {
			return err
		}
		inCRD, err := crdBreaks(crd, current)
		if err != nil {
			return err
		}
		for _, text := range inCRD {
			if found := name + ": " + text; !slices.Contains(announced, found) {
				breaks = append(breaks, "- "+found)
			}
		}
	}
	slices.Sort(breaks)
	if len(breaks) > 0 {
		return fmt.Errorf("these would break a user of release %s:\n%s", release.Last, strings.Join(breaks, "\n"))
	}
	fmt.Printf("The CRDs and the documented Go API are compatible with release %s.\n", release.Last)
	return nil
}

// goBreaks compares the two modules with apidiff.
func goBreaks(ctx context.Context, released string) ([]string, error) {
	root, err := tools.Root()
	if err != nil {
		return nil, err
	}
	dir, err := tools.Cached(ctx, "apidiff-"+release.Last, func(ctx context.Context, dir string) error {
		if err := tools.Go(ctx, nil, "-C", filepath.Join(".tools", "apidiff"), "build", "-o", dir+"/", "golang.org/x/exp/cmd/apidiff"); err != nil {
			return err
		}
		_, err := apidiff(ctx, dir, released, "-w", filepath.Join(dir, "released"), module)
		return err
	})
	if err != nil {
		return nil, err
	}
	report, err := apidiff(ctx, dir, root, "-incompatible", filepath.Join(dir, "released"), module)
	return promisedBreaks(report), err
}

func apidiff(ctx context.Context, bin, source string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "apidiff"), append([]string{"-m"}, args...)...)
	cmd.Dir = source
	return process.Output(cmd)
}
