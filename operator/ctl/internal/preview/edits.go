package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/observe"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/revision/build"
	"ballast.sh/ballast/store"
)

// Edit is a field that someone has changed by hand. Live is nil if the whole object is gone.
type Edit struct {
	Object v1.ObjectRef
	Path   field.Path
	Live   field.Tree
}

// Edited is an addon's edits, with the means to try other specs for it.
type Edited struct {
	Edits []Edit
	Chart addons.Archive
	// Entry is the version of the entry of spec.kubernetes that applies, if any.
	Entry string
	// Render renders the addon with another spec.
	Render func(v1.AddonSpec) ([]object.Manifest, error)
	Mask   mask.Masker
	// Restored is the spec that runs, which after a rollback is not the Addon's.
	Restored build.Restored
}

// Edits finds what a repair would undo, and what kubectl has added.
func (c *Cluster) Edits(ctx context.Context, addon *v1.Addon) (e Edited, err error) {
	managed := addon.DeepCopy()
	delete(managed.Annotations, v1.SuspendObjectsAnnotation)
	managed.Spec.Drift = v1.DriftRepair
	f, err := c.observe(ctx, Proposal{Addon: managed})
	if err != nil {
		return e, err
	}
	steps := f.planRepair(ctx)
	if steps == nil {
		return e, fmt.Errorf("no revision of %s has been fully applied, so edits cannot be told from pending changes", addon.Name)
	}
	for _, step := range steps {
		if step.Problem != nil {
			return e, step.Problem
		}
		e.Edits = append(e.Edits, f.editsIn(step)...)
	}
	e.Mask = f.Head.Mask()
	e.Entry = f.Spec.Entry().Version
	if e.Restored, err = f.Spec.Restored(f.Head); err != nil {
		return e, err
	}
	e.Restored.Spec.Drift = addon.Spec.Drift // It was changed only to find the edits.
	if e.Restored.Fields != nil {
		managed.Spec = e.Restored.Spec
		if f, err = c.observe(ctx, Proposal{Addon: managed}); err != nil {
			return e, fmt.Errorf("reading the inputs from before the rollback: %w", err)
		}
	}
	e.Render = func(spec v1.AddonSpec) ([]object.Manifest, error) {
		other, request := managed.DeepCopy(), f.Request
		other.Spec = spec
		resolved, err := build.Resolve(other, f.sources, c.Client.APIs().Cluster.Version)
		if err != nil {
			return nil, err
		}
		request.Spec = resolved
		render, err := c.builder.RenderFor(ctx, request, c.Client.APIs().Cluster)
		return render.Objects, err
	}
	e.Chart, err = c.builder.Archive(ctx, f.Request, f.Inputs())
	return e, err
}

func (f *forecast) editsIn(step plan.Step) (edits []Edit) {
	ref := step.Manifest.ObjectRef
	if step.Live == nil {
		if step.Action == plan.Create {
			return []Edit{{Object: ref}}
		}
		return nil
	}
	for _, change := range slices.Concat(step.Outcome.Changes, f.addedByHand(step)) {
		path, err := field.Parse(change.Path)
		covered := slices.ContainsFunc(edits, func(e Edit) bool { return field.Within(path, e.Path) })
		if err == nil && !covered && !strings.Contains(change.Path, `["ballast.sh/`) {
			edits = append(edits, Edit{ref, path, step.Live.Tree()})
		}
	}
	return edits
}

func (f *forecast) addedByHand(step plan.Step) []store.Change {
	if f.Head == nil || step.Live == nil {
		return nil
	}
	return slices.DeleteFunc(observe.Additions(step.Live, step.Manifest, f.Head.Mask()), func(c store.Change) bool { return !observe.ByHand(c) })
}

// noteAdded names the fields that were added by hand, since neither a repair nor an upgrade removes them.
func (f *forecast) noteAdded(steps []plan.Step) {
	for _, step := range steps {
		for _, added := range f.addedByHand(step) {
			f.Notes = append(f.Notes, fmt.Sprintf("%s of %s stays: %s has added it, and the chart does not set it.",
				added.Path, step.Manifest.ObjectRef, added.Manager))
		}
	}
}
