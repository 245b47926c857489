package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/release/waves"
)

// targets are the flags that rollout, diff, preflight and wait share: which clusters, and which files for each.
type targets struct {
	waves.Targets

	selector *selector
}

func targetFlags(cmd *cobra.Command, connection *cluster.Flags) *targets {
	t := &targets{
		Targets:  waves.Targets{Command: cmd, Connection: connection, Files: files.AddFlags(cmd), Clusters: cluster.AddFleetFlags(cmd, connection)},
		selector: selectorFlag(cmd),
	}
	cmd.Flags().StringArrayVar(&t.Waves, "wave", nil, "The `contexts` of one wave, by name or by pattern such as eu-*; repeat it for each wave")
	cmd.Flags().StringVar(&t.PlanFile, "plan", "", "A `file` with the waves, files, soak and waivers; flags override it")
	cmd.MarkFlagsMutuallyExclusive("wave", "contexts", "all-contexts")
	cmd.Args = t.selector.namesOrLabels(nil)
	cmd.ValidArgsFunction = connection.CompleteAddons
	return t
}

func (t *targets) withWaivers() *targets {
	t.Command.Flags().StringArrayVar(&t.Waivers, "waive", nil, "Accept a warning or a blocker, as `ADDON/FINDING=REASON`; may be repeated")
	return t
}
