package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// addonFiles are the flags of a command that works on files alone: -f, -R, -k and -l.
type addonFiles struct {
	*files.Flags

	cmd      *cobra.Command
	selector *selector
}

func fileFlags(cmd *cobra.Command) addonFiles {
	f := addonFiles{files.AddFlags(cmd), cmd, selectorFlag(cmd)}
	cmd.Args = f.selector.namesOrLabels(nil)
	return f
}

func chartFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("chart", "", "Use the chart or manifests at this local `path` instead of the Addon's chart")
}

var errNoFiles = exit.Usage.Errorf("give the files with -f or -k")

// read returns one context's files, with only the picked Addons.
func (f addonFiles) read(context string, names []string) (*files.Set, error) {
	if !f.Given() {
		return nil, errNoFiles
	}
	set, err := f.ReadFor(f.cmd.InOrStdin(), context)
	if err != nil {
		return nil, err
	}
	return set.Pick(f.selector.with(names), output.New(f.cmd.ErrOrStderr()))
}
