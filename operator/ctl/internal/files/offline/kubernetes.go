package offline

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/internal/core/kubeversion"
)

// checkEntries renders an Addon once for each entry of spec.kubernetes, so that a fault shows before the control plane has moved.
func (l *linter) checkEntries(ctx context.Context, r *Renderer, inputs *files.Set, addon files.Addon) {
	assumed := r.assumed.Cluster.Version
	if _, err := kubeversion.Match(&addon.Spec, assumed); err != nil {
		severity := Error
		if assumed == KubeVersion {
			severity = Warning // It is only the default, and no cluster may have it.
		}
		l.add(severity, []string{"spec", "kubernetes"}, err.Error())
	}
	var said []string
	for i, version := range kubeversion.Samples(&addon.Spec, assumed) {
		path := []string{"spec", "kubernetes", strconv.Itoa(i)}
		if version == "" {
			l.add(Warning, path, fmt.Sprintf("spec.kubernetes[%d] never applies: its range is empty, or the entries before it cover all of it", i))
			continue
		}
		renderer := &Renderer{builder: r.builder, assumed: r.assumed}
		renderer.assumed.Cluster.Version = version
		one := linter{place: l.place, name: l.name}
		one.checkRenderOnce(ctx, renderer, inputs, withValuesOfEntry(addon, i))
		for _, f := range one.findings {
			if slices.Contains(said, f.Message) {
				continue
			}
			said = append(said, f.Message)
			if f.Severity != Warning && version != assumed {
				f.Line = l.place.LineOf(l.name, path)
			}
			f.Message = fmt.Sprintf("on Kubernetes %s, %s", version, f.Message)
			l.findings = append(l.findings, f)
		}
	}
}

// withValuesOfEntry drops the other entries' values, which may be for another version of the chart.
func withValuesOfEntry(addon files.Addon, kept int) files.Addon {
	addon.Addon = addon.DeepCopy()
	for i := range addon.Spec.Kubernetes {
		if i != kept {
			addon.Spec.Kubernetes[i].Values = nil
		}
	}
	return addon
}
