package offline

import (
	"context"

	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Template returns the objects of every Addon in the files. It stops at the first that does not render.
func (r *Renderer) Template(ctx context.Context, set *files.Set, warn *output.Printer) ([]field.Tree, error) {
	var objects []field.Tree
	for _, addon := range set.Addons {
		rendered, err := r.Render(ctx, set, addon, nil)
		if err != nil {
			code := exit.No
			if preview.ProblemOf(err).Unknown {
				code = exit.Unknown
			}
			return nil, code.Errorf("%s: Addon %s: %w", addon.Place, addon.Name, err)
		}
		if rendered.Caveat != "" {
			warn.Warnf("Addon %s: %s", addon.Name, rendered.Caveat)
		}
		for _, manifest := range rendered.All() {
			objects = append(objects, manifest.Tree())
		}
	}
	return objects, nil
}
