package offline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
)

// versions are one context's files, before and after a change.
type versions struct{ old, next *files.Set }

// Diff compares each context's files with their earlier version, which is at the paths of --against.
func (in Inputs) Diff(ctx context.Context, against []string) ([]cluster.Answer[[]diff.Item], error) {
	earlier, err := earlierFiles(in.Targets, against)
	if err != nil {
		return nil, exit.Usage.Errorf("--against: %w", err)
	}
	renderer, err := in.assumed.openMasked()
	if err != nil {
		return nil, err
	}
	defer renderer.Close()
	read, err := cluster.Offline(in.Clusters, func(context string) (versions, error) { return in.readVersions(earlier, context) })
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(read, func(c cluster.Answer[versions]) bool { return len(c.Value.old.Addons)+len(c.Value.next.Addons) > 0 }) {
		return nil, exit.Usage.Errorf("%w to compare", files.ErrNoAddon)
	}
	return parallel.Map(parallel.Few, read, func(c cluster.Answer[versions]) cluster.Answer[[]diff.Item] {
		items := renderer.diff(ctx, c.Value.old, c.Value.next)
		for _, item := range items {
			in.Plan.Waivers.Apply(item.Name, item.Findings)
		}
		return cluster.Answer[[]diff.Item]{Context: c.Context, Value: items}
	}), nil
}

func (in Inputs) readVersions(earlier *files.Flags, context string) (versions, error) {
	old, oldErr := earlier.ReadFor(in.Command.InOrStdin(), context)
	if errors.Is(oldErr, fs.ErrNotExist) && context != "" && len(earlier.PerContext()) > 0 {
		in.warnings().Warnf("%s is treated as a new cluster: %s", context, oldErr)
		old = &files.Set{}
		oldErr = nil
	}
	next, err := in.Files.ReadFor(in.Command.InOrStdin(), context)
	if err = cmp.Or(err, oldErr); err != nil {
		return versions{}, err
	}
	picked := versions{old: old.Only(in.selection), next: next.Only(in.selection)}
	return picked, in.prepare(picked.next)
}
