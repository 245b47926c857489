package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// Severity says what a finding means for the exit code.
type Severity string

// The severities. Unknown is for what could not be checked.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Unknown Severity = "unknown"
)

// Finding is one thing that lint has to say. A kustomization has no lines.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line,omitempty"`
	Addon    string   `json:"addon,omitempty"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Contexts are those of a fleet that it is about. File is then the first one's.
	Contexts []string `json:"contexts,omitempty"`
}

// String is in the form that editors and CI systems link to the file.
func (f Finding) String() string {
	place := f.File
	if f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
	}
	if f.Addon != "" {
		f.Message = "Addon " + f.Addon + ": " + f.Message
	}
	return fmt.Sprintf("%s: %s: %s", place, f.Severity, f.Message)
}

// Code puts an error first, since that is an answer whatever else is unknown.
func Code(findings []Finding) exit.Code {
	has := func(s Severity) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == s })
	}
	switch {
	case has(Error):
		return exit.No
	case has(Unknown):
		return exit.Unknown
	}
	return exit.Yes
}

var lineNumber = regexp.MustCompile(`\bline (\d+)`)

// lint checks the picked Addons of some files.
func (r *Renderer) lint(ctx context.Context, inputs, picked *files.Set) (findings []Finding) {
	for _, fault := range inputs.Faults {
		l := linter{place: fault.Place, name: fault.Name}
		if fault.JSON == nil || !l.checkSchema(fault.JSON) {
			l.add(Error, nil, strings.TrimPrefix(fault.Err.Error(), "Addon "+fault.Name+": "))
		}
		if match := lineNumber.FindStringSubmatch(fault.Err.Error()); match != nil && fault.JSON == nil {
			l.findings[0].Line, _ = strconv.Atoi(match[1])
		}
		findings = append(findings, l.findings...)
	}
	perAddon := parallel.Map(parallel.Few, picked.Addons, func(addon files.Addon) []Finding {
		l := linter{place: addon.Place, name: addon.Name}
		// Compiling the schema takes as long as rendering a small chart, so the two overlap.
		misfits := make(chan bool)
		go func() { misfits <- l.checkSchema(addon.JSON) }()
		alone := r.lintAlone(ctx, inputs, addon)
		if <-misfits {
			return l.findings
		}
		l.checkDependencies(inputs, addon)
		return append(l.findings, alone...)
	})
	findings = append(findings, slices.Concat(perAddon...)...)
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return findings
}

// lintKey is equal for Addons that have the same findings, on the same lines.
type lintKey struct {
	content string
	place   files.Place
}

// lintAlone makes the checks that do not depend on the other Addons.
func (r *Renderer) lintAlone(ctx context.Context, inputs *files.Set, addon files.Addon) []Finding {
	key := lintKey{content: contentOf(inputs, addon), place: addon.Place}
	key.place.File = ""
	findings := slices.Clone(r.lints.do(key, func() []Finding {
		l := linter{place: addon.Place, name: addon.Name}
		l.checkCredentials(addon.Spec)
		l.checkRender(ctx, r, inputs, addon)
		return l.findings
	}))
	for i := range findings {
		findings[i].File = addon.Place.File
	}
	return findings
}

// linter collects the findings about one Addon.
type linter struct {
	place    files.Place
	name     string
	findings []Finding
}

func (l *linter) add(severity Severity, path []string, message string) {
	l.findings = append(l.findings, Finding{
		File: l.place.File, Line: l.place.LineOf(l.name, path), Addon: l.name, Severity: severity,
		Message: strings.Join(strings.Fields(message), " "),
	})
}

func (l *linter) checkSchema(data []byte) (failed bool) {
	all := violations(data)
	slices.SortFunc(all, func(a, b violation) int { return slices.Compare(a.path, b.path) })
	for _, v := range all {
		l.add(Error, v.path, strings.TrimPrefix(strings.Join(v.path, ".")+": ", ": ")+v.message)
	}
	return all != nil
}

func (l *linter) checkDependencies(inputs *files.Set, addon files.Addon) {
	for _, dependency := range addon.Spec.DependsOn {
		if !inputs.Has(dependency.Name) {
			l.add(Warning, []string{"spec", "dependsOn", dependency.Name}, "it depends on Addon "+dependency.Name+", which is not in the files")
		}
	}
	if cycle := findCycle(inputs, addon.Addon); cycle != nil {
		l.add(Error, []string{"spec", "dependsOn"}, cycle.Error())
	}
}

func (l *linter) checkRender(ctx context.Context, r *Renderer, inputs *files.Set, addon files.Addon) {
	switch faults := build.Faults(addon.Addon); {
	case len(faults) > 0:
		l.addFaults(addon, faults...)
	case len(addon.Spec.Kubernetes) > 0:
		l.checkEntries(ctx, r, inputs, addon)
	default:
		l.checkRenderOnce(ctx, r, inputs, addon)
	}
}

// checkRenderOnce renders an Addon for the version of Kubernetes that the renderer assumes.
func (l *linter) checkRenderOnce(ctx context.Context, r *Renderer, inputs *files.Set, addon files.Addon) {
	rendered, err := r.Render(ctx, inputs, addon, nil)
	if err != nil {
		l.addFaults(addon, err)
		return
	}
	l.checkSignature(ctx, r, inputs, addon)
	l.checkUnused(ctx, r, addon.Spec, rendered)
	if rendered.Caveat != "" {
		l.add(Warning, []string{"spec", "valuesFrom"}, rendered.Caveat)
	}
}

func (l *linter) addFaults(addon files.Addon, faults ...error) {
	for _, fault := range faults {
		p, severity := preview.ProblemOf(fault), Error
		if p.Unknown {
			severity = Unknown
		}
		l.addProblem(severity, p, addon)
	}
}

func (l *linter) checkSignature(ctx context.Context, r *Renderer, inputs *files.Set, addon files.Addon) {
	path := []string{"spec", "chart", "verify"}
	switch err := r.verify(ctx, inputs, addon); {
	case err == nil:
	case errors.Is(err, errNoKeys):
		l.add(Warning, path, err.Error())
	case preview.ProblemOf(err).Unknown:
		l.add(Unknown, path, err.Error())
	default:
		l.add(Error, path, err.Error())
	}
}

// The operator's messages name the field or the check that they are about, for people. Here that gives the line too.
var (
	namedField = regexp.MustCompile(`\bspec(\.\w+|\[\d+\])+`)
	namedCheck = regexp.MustCompile(`checks? (?:named )?"([^"]+)"`)
)

func (l *linter) addProblem(severity Severity, p *preview.Problem, addon files.Addon) {
	steps := func(path string) []string {
		return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	}
	values := []string{"spec", "values"}
	if addon.Spec.Values == nil {
		values[1] = "valuesYAML"
	}
	misfits, againstSchema := strings.CutPrefix(p.Message, "the values do not fit the chart's schema: ")
	switch check, path := namedCheck.FindStringSubmatch(p.Message), namedField.FindString(p.Message); {
	case againstSchema:
		for misfit := range strings.SplitSeq(misfits, "; ") {
			key, _, _ := strings.Cut(misfit, " ")
			l.add(severity, slices.Concat(values, steps(key)), "the value "+misfit)
		}
	case p.Reason == "ValuesInvalid" && !strings.HasPrefix(p.Message, "spec."):
		l.add(severity, values, p.Message)
	case check != nil && p.Reason == problem.InvalidSpec:
		l.add(severity, []string{"spec", "checks", check[1]}, p.Message)
	case strings.HasPrefix(p.Message, path) && path != "":
		l.add(severity, steps(path), p.Message)
	default:
		l.add(severity, []string{"spec", "chart"}, p.Message)
	}
}
