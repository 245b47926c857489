package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

const completionTimeout = 3 * time.Second

// CompleteAddon is the ValidArgsFunction of a command that takes one addon's name.
func (f *Flags) CompleteAddon(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return f.CompleteAddons(cmd, args, prefix)
}

// CompleteAddons is the ValidArgsFunction of a command that takes several.
func (f *Flags) CompleteAddons(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	cluster, err := f.Connect()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	addons, _ := cluster.ListAddons(ctx) // a shell has nowhere to show an error
	var names []string
	for _, addon := range addons {
		if strings.HasPrefix(addon.Name, prefix) && !slices.Contains(args, addon.Name) {
			names = append(names, addon.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// CompleteContexts completes a flag that takes contexts, separated by commas.
func (f *Flags) CompleteContexts(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	contexts, _ := f.Contexts()
	typed := prefix[:strings.LastIndexByte(prefix, ',')+1]
	var choices []string
	for _, name := range contexts {
		if strings.HasPrefix(typed+name, prefix) {
			choices = append(choices, typed+name)
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
