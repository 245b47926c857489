package offline

import (
	"context"
	"slices"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
)

// LintReport is what lint has found in every context's files.
type LintReport struct {
	Findings []Finding
	// Addons counts the names that were checked, and Clusters the contexts.
	Addons, Clusters int
}

// Print shows a line for each finding.
func (r LintReport) Print(p *output.Printer) {
	for _, finding := range r.Findings {
		if finding.Contexts == nil {
			p.Linef("%s", finding)
		} else {
			p.Linef("%s (in %s)", finding, output.Clusters(finding.Contexts, r.Clusters))
		}
	}
}

// toLint is one context's files, and the Addons in them that were asked for.
type toLint struct{ all, picked *files.Set }

// Lint checks each context's files.
func (in Inputs) Lint(ctx context.Context) (LintReport, error) {
	renderer, err := in.assumed.Open()
	if err != nil {
		return LintReport{}, err
	}
	defer renderer.Close()
	fleet := &files.Set{}
	read, err := cluster.Offline(in.Clusters, func(context string) (toLint, error) {
		set, err := in.Files.Lenient(in.Command.InOrStdin(), context)
		if err != nil {
			return toLint{}, err
		}
		fleet.Addons = append(fleet.Addons, set.Addons...)
		fleet.Faults = append(fleet.Faults, set.Faults...)
		fleet.Skipped = slices.Compact(slices.Sorted(slices.Values(append(fleet.Skipped, set.Skipped...))))
		picked := set.Only(in.selection)
		return toLint{all: set, picked: picked}, in.prepare(picked)
	})
	if err != nil {
		return LintReport{}, err
	}
	// An addon that was asked for need not be in every cluster.
	picked, err := fleet.Pick(in.selection, in.warnings())
	if err != nil {
		return LintReport{}, err
	}
	findings := slices.Concat(parallel.Map(parallel.Few, read, func(c cluster.Answer[toLint]) []Finding {
		findings := renderer.lint(ctx, c.Value.all, c.Value.picked)
		if in.Clusters.Many() {
			for i := range findings {
				findings[i].Contexts = []string{c.Context}
			}
		}
		return findings
	})...)
	names := output.Group(picked.Addons, func(a files.Addon) string { return a.Name })
	return LintReport{Findings: merge(findings), Addons: len(names), Clusters: len(read)}, nil
}

// merge gives a finding once for all the contexts that have it, whether they share its file or each has its own.
func merge(findings []Finding) (merged []Finding) {
	text := func(f Finding) string {
		if f.Addon != "" && f.Contexts != nil { // A context has an Addon in only one file.
			f.File = ""
		}
		return f.String()
	}
	for _, group := range output.Group(findings, text) {
		first := group[0]
		for _, other := range group[1:] {
			first.Contexts = slices.Compact(append(first.Contexts, other.Contexts...))
		}
		merged = append(merged, first)
	}
	return merged
}
