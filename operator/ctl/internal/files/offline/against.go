package offline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
)

// Against is one run of `addonctl diff --against`.
type Against struct {
	Files *files.Flags
	// Earlier are the paths of the earlier version, which are read in the same way as Files.
	Earlier   []string
	Selection cluster.Selection
	// Chart is the path of a local chart for the newer files, or empty.
	Chart   string
	Waivers preview.Waivers
	Assumed *Flags

	Stdin    io.Reader
	Warnings *output.Printer
}

// Diff compares each context's files with their earlier version.
func (a Against) Diff(ctx context.Context, clusters *cluster.FleetFlags) ([]cluster.Answer[[]diff.Item], error) {
	earlier, err := a.Files.Like(a.Earlier)
	if err != nil {
		return nil, exit.Usage.Errorf("--against: %w", err)
	}
	renderer, err := a.Assumed.openMasked()
	if err != nil {
		return nil, err
	}
	defer renderer.Close()
	return cluster.Offline(clusters, func(context string) ([]diff.Item, error) {
		old, oldErr := earlier.ReadFor(a.Stdin, context)
		if errors.Is(oldErr, fs.ErrNotExist) && context != "" && strings.Contains(strings.Join(a.Earlier, ""), "{context}") {
			a.Warnings.Warnf("%s is treated as a new cluster: %s", context, oldErr)
			old, oldErr = &files.Set{}, nil
		}
		next, err := a.Files.ReadFor(a.Stdin, context)
		if err = cmp.Or(err, oldErr); err != nil {
			return nil, err
		}
		if old, next = old.Only(a.Selection), next.Only(a.Selection); len(old.Addons)+len(next.Addons) == 0 {
			return nil, exit.Usage.Errorf("%w to compare", files.ErrNoAddon)
		}
		if err := cmp.Or(next.CheckSources(), next.UseChart(a.Chart)); err != nil {
			return nil, err
		}
		items := renderer.Diff(ctx, old, next)
		for _, item := range items {
			a.Waivers.Apply(item.Name, item.Findings)
		}
		return items, nil
	})
}
