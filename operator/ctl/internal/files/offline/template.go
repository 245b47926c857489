package offline

import (
	"context"

	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Template returns the objects of every Addon in the files. Its error is about the first that does not render.
func (r *Renderer) Template(ctx context.Context, set *files.Set, warn *output.Printer) ([]object.Manifest, error) {
	type result struct {
		Rendered
		err error
	}
	results := parallel.Map(parallel.Few, set.Addons, func(addon files.Addon) result {
		rendered, err := r.Render(ctx, set, addon, nil)
		return result{Rendered: rendered, err: err}
	})
	var objects []object.Manifest
	for i, rendered := range results {
		addon := set.Addons[i]
		if rendered.err != nil {
			code := exit.No
			if preview.ProblemOf(rendered.err).Unknown {
				code = exit.Unknown
			}
			return nil, code.Errorf("%s: Addon %s: %w", addon.Place, addon.Name, rendered.err)
		}
		if rendered.Caveat != "" {
			warn.Warnf("Addon %s: %s", addon.Name, rendered.Caveat)
		}
		objects = append(objects, rendered.All()...)
	}
	return objects, nil
}
