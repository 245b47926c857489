package offline

import (
	"context"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/revision/build"
)

const changesNothing = " changes nothing, since the chart does not read it"

// checkUnused warns of each value that changes nothing, wherever it is set.
func (l *linter) checkUnused(ctx context.Context, r *Renderer, spec v1.AddonSpec, rendered Rendered) {
	var unused []addons.UnusedValue
	archive, err := r.builder.Archive(ctx, build.Request{Spec: rendered.spec}, rendered.spec.Inputs)
	if err == nil {
		unused, err = addons.UnusedValues(ctx, rendered.spec.Install(archive, r.assumed.Cluster))
	}
	if err != nil {
		l.add(Warning, []string{"spec", "chart"}, "it is not known whether the chart reads every value: "+err.Error())
	}
	for _, value := range unused {
		advice := ""
		if value.Suggestion != "" {
			advice = "; did you mean " + value.Suggestion + "?"
		}
		for _, inline := range inlineValues(spec) {
			path := inline.path.key(value.Path...)
			if field.Has(inline.values, field.Named(value.Path...)) && !l.place.HasAnchor(l.name, path.steps) {
				l.add(Warning, path.steps, path.text+changesNothing+advice)
			}
		}
		for _, file := range rendered.ValuesFrom {
			l.checkUnusedIn(addons.ValuesFile(file), value.Path, advice)
		}
	}
}

// checkUnusedIn names no key of a Secret, since a key may be a token. So it speaks of one only if there is advice.
func (l *linter) checkUnusedIn(file addons.ValuesFile, path []string, advice string) {
	if !field.Has(valuesOf([]addons.ValuesFile{file}, v1.AddonSpec{}), field.Named(path...)) {
		return
	}
	at := []string{"spec", "valuesFrom"}
	switch {
	case strings.HasPrefix(file.Source, "ConfigMap "):
		l.add(Warning, at, strings.Join(path, ".")+" in "+file.Source+changesNothing+advice)
	case advice != "":
		l.add(Warning, at, "a value in "+file.Source+changesNothing+advice)
	}
}
