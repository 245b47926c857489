package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// Caveat is what every offline diff has to say.
const Caveat = "This diff compares two renders, without a cluster. It cannot know what runs there now, what the API server or a webhook " +
	"would default or refuse, which fields are left to autoscalers, or what lookup finds. " +
	"A value that a chart generates shows as changed whenever any input has."

// diff compares each Addon of some files with what earlier files had.
func (r *Renderer) diff(ctx context.Context, old, next *files.Set) []diff.Item {
	items := parallel.Map(parallel.Few, next.Addons, func(addon files.Addon) diff.Item {
		key := [2]string{"", contentOf(next, addon)}
		earlier := old.Find(addon.Name)
		if earlier != nil {
			key[0] = contentOf(old, *earlier)
		}
		d := r.diffs.do(key, func() preview.Diff { return r.diffOne(ctx, old, next, addon) })
		d.Findings = slices.Clone(d.Findings) // Waivers change them.
		if cycle := findCycle(next, addon.Addon); cycle != nil {
			d = preview.Diff{Name: d.Name, Settings: d.Settings, Problem: preview.ProblemOf(cycle)}
		}
		return diff.ItemOf(d, output.Unchanged)
	})
	var kept []*v1.Addon
	for _, addon := range next.Addons {
		kept = append(kept, addon.Addon)
	}
	for _, addon := range old.Addons {
		if !next.Has(addon.Name) {
			items = append(items, diff.ItemOf(preview.Deletion(addon.Addon, kept, func() (*rollout.Revision, error) {
				rendered, err := r.Render(ctx, old, addon, nil)
				return rendered.Revision, err
			}), output.Deleted))
		}
	}
	return items
}

func (r *Renderer) diffOne(ctx context.Context, old, next *files.Set, addon files.Addon) (d preview.Diff) {
	var before Rendered
	var notes []string
	earlier := old.Find(addon.Name)
	if earlier != nil {
		var err error
		before, err = r.Render(ctx, old, *earlier, nil)
		if exit.CodeOf(err) == exit.Unknown && preview.ProblemOf(err).Unknown {
			return preview.Diff{Name: addon.Name, Problem: preview.ProblemOf(fmt.Errorf("rendering the old Addon: %w", err))}
		} else if err != nil { // The change may be the fix of that.
			notes = append(notes, fmt.Sprintf("The old Addon does not render, so every object shows as new: %s", err))
		}
	}
	after := before
	var err error
	if before.Revision == nil || contentOf(old, *earlier) != contentOf(next, addon) {
		after, err = r.Render(ctx, next, addon, before.Revision)
	}
	if err == nil {
		err = r.verify(ctx, next, addon)
		if errors.Is(err, errNoKeys) {
			notes = append(notes, "The chart's signature is not verified, since the files lack its keys.")
			err = nil
		}
	}
	switch {
	case err != nil:
		d.Problem = preview.ProblemOf(err)
	case before.Revision == nil || before.Inputs != after.Inputs:
		d = preview.Between(before.Revision, after.Revision)
	}
	if earlier != nil {
		d.Settings = preview.Settings(files.Declared(earlier.Spec), files.Declared(addon.Spec))
	}
	d.Name = addon.Name
	d.Notes = notes
	if after.Caveat != "" && d.Differs() {
		d.Notes = append(d.Notes, after.Caveat)
	}
	return d
}

// findCycle takes an Addon that the files lack to have no dependencies.
func findCycle(inputs *files.Set, addon *v1.Addon) error {
	if cycle := build.CheckDependencies(addon, func(name string) *v1.Addon {
		if found := inputs.Find(name); found != nil {
			return found.Addon
		}
		return &v1.Addon{}
	}); cycle != nil {
		return cycle
	}
	return nil
}
