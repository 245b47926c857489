package waves

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

// Targets say which clusters to work on, and which files to use for each. Rollout, diff, preflight and wait share them.
type Targets struct {
	Command    *cobra.Command
	Connection *cluster.Flags
	Files      *files.Flags
	Clusters   *cluster.FleetFlags
	// Waves, Waivers and PlanFile are the values of --wave, --waive and --plan.
	Waves    []string
	Waivers  []string
	PlanFile string

	// Plan and Sets are what Load has made of the flags. The sets are by context.
	Plan Plan
	Sets map[string]*files.Set
}

// Load reads the plan, and every cluster's files, so that any error in them is reported before the first request.
func (t *Targets) Load() (err error) {
	if err := t.LoadPlanFile(); err != nil {
		return err
	}
	if err := cmp.Or(t.ParseWaivers(), t.resolveWaves()); err != nil {
		return err
	}
	t.Sets = map[string]*files.Set{}
	var warned []string
	for _, context := range t.Plan.Contexts() {
		if t.Sets[context], err = t.Files.ReadFor(t.Command.InOrStdin(), context); err != nil {
			return err
		}
		for _, skipped := range t.Sets[context].Skipped {
			if !slices.Contains(warned, skipped) {
				warned = append(warned, skipped)
				output.New(t.Command.ErrOrStderr()).Warnf("%s", skipped)
			}
		}
	}
	return nil
}

// LoadPlanFile reads the file of --plan, if there is one, and takes its files unless the flags name some. Load calls it.
func (t *Targets) LoadPlanFile() (err error) {
	if t.PlanFile == "" {
		return nil
	}
	if t.Plan, err = ReadPlan(t.PlanFile); err != nil {
		return err
	}
	t.Files.Default(t.Plan.Files, t.Plan.Recursive, t.Plan.Kustomize)
	return nil
}

// ParseWaivers adds those of --waive to the plan. Load calls it.
func (t *Targets) ParseWaivers() error {
	for _, text := range t.Waivers {
		waiver, err := preview.ParseWaiver(text)
		if err != nil {
			return err
		}
		t.Plan.Waivers = append(t.Plan.Waivers, waiver)
	}
	return nil
}

// resolveWaves leaves the plan with the names of contexts. Without waves, the clusters that the other flags name are one wave.
func (t *Targets) resolveWaves() error {
	if t.Waves != nil || t.Clusters.Many() || t.Command.Flags().Changed("context") {
		t.Plan.Replaced = t.Plan.Waves
		t.Plan.Waves = nil
	}
	for _, contexts := range t.Waves {
		t.Plan.Waves = append(t.Plan.Waves, Wave{Contexts: strings.Split(contexts, ",")})
	}
	switch {
	case len(t.Plan.Waves) > 0:
		known, err := t.Connection.Contexts()
		if err = cmp.Or(err, t.Plan.Resolve(known)); err != nil {
			return err
		}
		t.Clusters.Use(t.Plan.Contexts())
		_, err = t.Clusters.Contexts()
		return err
	case t.Clusters.Many():
		contexts, err := t.Clusters.Contexts()
		t.Plan.Waves = []Wave{{Contexts: contexts}}
		return err
	}
	// Bad files are reported also where no cluster is configured. Connecting fails again later.
	t.Plan.Waves = []Wave{{Contexts: []string{""}}}
	if conn, err := t.Connection.Connect(); err == nil {
		t.Plan.Waves[0].Contexts[0] = conn.Context
	}
	return nil
}

// Narrow keeps only the selected addons in every cluster's files, which must have been given.
func (t *Targets) Narrow(selection cluster.Selection) error {
	if !t.Files.Given() {
		return exit.Usage.Errorf("give the files with -f, -k or --plan")
	}
	for context, set := range t.Sets {
		t.Sets[context] = set.Only(selection)
		for _, addon := range t.Sets[context].Addons {
			t.Connection.Names = append(t.Connection.Names, addon.Name)
		}
	}
	return nil
}

// SetTimes lets --soak and --timeout override the plan file's values.
func (t *Targets) SetTimes(soak time.Duration, timeout *time.Duration) error {
	if soak < 0 {
		return exit.Usage.Errorf("--soak cannot be negative")
	}
	if t.Command.Flags().Changed("soak") {
		t.Plan.Soak.Duration = soak
		t.Plan.Replaced = nil
		for i := range t.Plan.Waves {
			t.Plan.Waves[i].Soak = nil
		}
	}
	if t.Plan.Timeout != nil && !t.Command.Flags().Changed("timeout") {
		*timeout = t.Plan.Timeout.Duration
	}
	return nil
}

// WarnOfOthers names the objects in the files that a rollout does not apply.
func (t *Targets) WarnOfOthers() {
	var others []string
	for _, set := range t.Sets {
		others = append(others, set.Others...)
	}
	others = slices.Compact(slices.Sorted(slices.Values(others)))
	if others != nil {
		output.New(t.Command.ErrOrStderr()).Warnf("only Addons and their Secrets and ConfigMaps are applied; skipping %s", strings.Join(others, ", "))
	}
}
