package ctl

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
	"ballast.sh/ballast/operator/ctl/internal/release/waves"
)

// targets are the flags that rollout, diff, preflight and wait share: which clusters, and which files for each.
type targets struct {
	cmd      *cobra.Command
	conn     *cluster.Flags
	files    *files.Flags
	clusters *cluster.FleetFlags
	selector *selector
	waves    []string
	waivers  []string
	planFile string

	// plan and sets are what load has made of the flags. The sets are by context.
	plan waves.Plan
	sets map[string]*files.Set
}

func targetFlags(cmd *cobra.Command, connection *cluster.Flags) *targets {
	t := &targets{
		cmd: cmd, conn: connection,
		files: files.AddFlags(cmd), clusters: cluster.AddFleetFlags(cmd, connection), selector: selectorFlag(cmd),
	}
	cmd.Flags().StringArrayVar(&t.waves, "wave", nil, "The `contexts` of one wave, by name or by pattern such as eu-*; repeat it for each wave")
	cmd.Flags().StringVar(&t.planFile, "plan", "", "A `file` with the waves, files, soak and waivers; flags override it")
	cmd.MarkFlagsMutuallyExclusive("wave", "contexts", "all-contexts")
	cmd.Args, cmd.ValidArgsFunction = t.selector.namesOrLabels(nil), connection.CompleteAddons
	return t
}

func (t *targets) withWaivers() *targets {
	t.cmd.Flags().StringArrayVar(&t.waivers, "waive", nil, "Accept a warning or a blocker, as `ADDON/FINDING=REASON`; may be repeated")
	return t
}

// load reads the plan, and every cluster's files, so that any error in them is reported before the first request.
func (t *targets) load() (err error) {
	if t.planFile != "" {
		if t.plan, err = waves.ReadPlan(t.planFile); err != nil {
			return err
		}
		t.files.Default(t.plan.Files, t.plan.Recursive, t.plan.Kustomize)
	}
	if err := cmp.Or(t.parseWaivers(), t.resolveWaves()); err != nil {
		return err
	}
	t.sets = map[string]*files.Set{}
	var warned []string
	for _, context := range t.plan.Contexts() {
		if t.sets[context], err = t.files.ReadFor(t.cmd.InOrStdin(), context); err != nil {
			return err
		}
		for _, skipped := range t.sets[context].Skipped {
			if !slices.Contains(warned, skipped) {
				warned = append(warned, skipped)
				output.New(t.cmd.ErrOrStderr()).Warnf("%s", skipped)
			}
		}
	}
	return nil
}

func (t *targets) parseWaivers() error {
	for _, text := range t.waivers {
		waiver, err := preview.ParseWaiver(text)
		if err != nil {
			return err
		}
		t.plan.Waivers = append(t.plan.Waivers, waiver)
	}
	return nil
}

// resolveWaves leaves the plan with the names of contexts. Without waves, the clusters that the other flags name are one wave.
func (t *targets) resolveWaves() error {
	if t.waves != nil || t.clusters.Many() || t.cmd.Flags().Changed("context") {
		t.plan.Waves, t.plan.Replaced = nil, t.plan.Waves
	}
	for _, contexts := range t.waves {
		t.plan.Waves = append(t.plan.Waves, waves.Wave{Contexts: strings.Split(contexts, ",")})
	}
	switch {
	case len(t.plan.Waves) > 0:
		known, err := t.conn.Contexts()
		if err = cmp.Or(err, t.plan.Resolve(known)); err != nil {
			return err
		}
		t.clusters.Use(t.plan.Contexts())
		_, err = t.clusters.Contexts()
		return err
	case t.clusters.Many():
		contexts, err := t.clusters.Contexts()
		t.plan.Waves = []waves.Wave{{Contexts: contexts}}
		return err
	}
	// Bad files are reported also where no cluster is configured. Connecting fails again later.
	t.plan.Waves = []waves.Wave{{Contexts: []string{""}}}
	if conn, err := t.conn.Connect(); err == nil {
		t.plan.Waves[0].Contexts[0] = conn.Context
	}
	return nil
}

// narrow keeps only the selected addons in every cluster's files, which must have been given.
func (t *targets) narrow(names []string) error {
	if !t.files.Given() {
		return exit.Usage.Errorf("give the files with -f, -k or --plan")
	}
	for context, set := range t.sets {
		t.sets[context] = set.Only(t.selector.with(names))
		for _, addon := range t.sets[context].Addons {
			t.conn.Names = append(t.conn.Names, addon.Name)
		}
	}
	return nil
}

// setTimes lets --soak and --timeout override the plan file's values.
func (t *targets) setTimes(soak time.Duration, timeout *time.Duration) error {
	if soak < 0 {
		return exit.Usage.Errorf("--soak cannot be negative")
	}
	if t.cmd.Flags().Changed("soak") {
		t.plan.Soak.Duration, t.plan.Replaced = soak, nil
		for i := range t.plan.Waves {
			t.plan.Waves[i].Soak = nil
		}
	}
	if t.plan.Timeout != nil && !t.cmd.Flags().Changed("timeout") {
		*timeout = t.plan.Timeout.Duration
	}
	return nil
}
