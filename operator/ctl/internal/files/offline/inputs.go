package offline

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/release/waves"
)

// Inputs are what the flags of lint and of diff --against say.
type Inputs struct {
	*waves.Targets

	selection cluster.Selection
	// chart is the path of a local chart, or empty.
	chart   string
	assumed *Flags
}

// InputsOf reads the plan, if there is one, and checks that some files are named.
func InputsOf(t *waves.Targets, selection cluster.Selection, chart string, assumed *Flags) (Inputs, error) {
	err := usePlan(t)
	if err == nil && !t.Files.Given() {
		err = exit.Usage.Errorf("give the files with -f or -k, or with --plan")
	}
	return Inputs{Targets: t, selection: selection, chart: chart, assumed: assumed}, cmp.Or(err, t.ParseWaivers())
}

func (in Inputs) warnings() *output.Printer { return output.New(in.Command.ErrOrStderr()) }

// prepare checks the sources of the picked Addons, and gives them the local chart.
func (in Inputs) prepare(picked *files.Set) error {
	if len(picked.Addons) == 0 {
		return nil
	}
	return cmp.Or(picked.CheckSources(), picked.UseChart(in.chart))
}

// usePlan is Targets.Load for work with no kubeconfig. It takes the files, the waivers and the contexts from the plan, if there is one
// and the flags do not name others. A pattern matches the contexts that have files.
func usePlan(t *waves.Targets) error {
	if err := t.LoadPlanFile(); err != nil || t.PlanFile == "" {
		return err
	}
	paths := t.Files.PerContext()
	if len(paths) == 0 || t.Clusters.Many() || t.Connection.Context() != "" {
		return nil
	}
	known := t.Files.Contexts()
	for _, name := range t.Plan.Contexts() {
		if !cluster.IsPattern(name) {
			known = append(known, name) // Reading its files says what is missing.
		} else if _, err := cluster.MatchContexts([]string{name}, known); err != nil {
			return exit.Usage.Errorf("%s: no context that matches %q has files at %s", t.PlanFile, name, strings.Join(paths, " or "))
		}
	}
	if err := t.Plan.Resolve(known); err != nil {
		return err
	}
	t.Clusters.Use(t.Plan.Contexts())
	return nil
}

// earlierFiles reads --against. With a plan, that may be the earlier plan, or a folder that has it.
func earlierFiles(t *waves.Targets, against []string) (*files.Flags, error) {
	if t.PlanFile == "" || len(against) != 1 {
		return t.Files.Like(against)
	}
	path := findPlan(against[0], t.PlanFile)
	plan, err := waves.ReadPlan(path)
	if err != nil && filepath.Base(path) != filepath.Base(t.PlanFile) {
		return t.Files.Like(against) // It names Addons, and no plan.
	}
	earlier := &files.Flags{}
	earlier.Default(plan.Files, plan.Recursive, plan.Kustomize)
	if err == nil && !earlier.Given() {
		err = exit.Usage.Errorf("%s names no files", path)
	}
	return earlier, err
}

// findPlan looks in another checkout for the longest ending of a plan's path. If there is none, it returns the checkout's own path.
func findPlan(checkout, plan string) string {
	for ending := filepath.Clean(plan); ending != ""; _, ending, _ = strings.Cut(ending, string(filepath.Separator)) {
		path := filepath.Join(checkout, ending)
		if _, err := os.Stat(path); err == nil && filepath.IsLocal(ending) {
			return path
		}
	}
	return checkout
}
