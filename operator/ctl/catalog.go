package ctl

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/revision/catalog"
)

// catalogEntry is a built-in chart. Only a chart asked for by name has Values and Schema.
type catalogEntry struct {
	Name        string         `json:"name"`
	Version     string         `json:"version"`
	AppVersion  string         `json:"appVersion"`
	KubeVersion string         `json:"kubeVersion"`
	Description string         `json:"description"`
	Values      map[string]any `json:"values,omitempty"`
	Schema      map[string]any `json:"schema,omitempty"`
}

func catalogCommand() *cobra.Command {
	var version, save string
	cmd := &cobra.Command{
		Use:   "catalog [NAME]",
		Short: "List the built-in charts, or show one's values",
		Long: `List the charts that are built into this addonctl, or show one chart's values, with their defaults
and comments. It needs no cluster.`,
		Example: `  addonctl catalog

  # Start a values file
  addonctl catalog coredns > values.yaml

  # Get the chart itself, for Helm
  addonctl catalog coredns --save coredns.tgz`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeBuiltin,
	}
	format := output.Flag(cmd)
	cmd.Flags().StringVar(&version, "version", "", "Fail unless the chart has this `version`")
	cmd.Flags().StringVar(&save, "save", "", "Write the chart's archive to this `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			if version != "" || save != "" {
				return exit.Usage.Errorf("--version and --save need a chart's name")
			}
			return listCatalog(cmd, *format)
		}
		chart, err := findBuiltin(args[0], version)
		if err != nil {
			return err
		}
		if save != "" {
			return saveChart(chart, save)
		}
		return showChart(cmd, *format, chart)
	}
	return cmd
}

func builtinNames() (names []string) {
	for _, chart := range charts.Builtin() {
		names = append(names, chart.Name)
	}
	return names
}

func completeBuiltin(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return builtinNames(), cobra.ShellCompDirectiveNoFileComp
}

// findBuiltin returns a built-in chart. The version may be empty.
func findBuiltin(name, version string) (charts.Chart, error) {
	chart, found := catalog.Find(name)
	if !found {
		return charts.Chart{}, exit.Usage.Errorf("there is no built-in chart %q; there are %s", name, strings.Join(builtinNames(), ", "))
	}
	if version != "" && version != chart.Version {
		return charts.Chart{}, exit.Usage.Errorf("the built-in chart %s has no version %s in this release of Ballast; use version %s",
			name, version, chart.Version)
	}
	return chart, nil
}

func listCatalog(cmd *cobra.Command, format output.Format) error {
	all := charts.Builtin()
	entries := make([]catalogEntry, len(all))
	table := output.NewTable("NAME", "VERSION", "APP VERSION", "DESCRIPTION")
	for i, chart := range all {
		catalog.Read(chart, "Chart.yaml", &entries[i])
		table.Row(chart.Name, chart.Version, entries[i].AppVersion, entries[i].Description)
	}
	return format.Print(cmd.OutOrStdout(), output.Items(entries), func(p *output.Printer) { p.Table(table) })
}

// showChart prints for people what is also a valid values file.
func showChart(cmd *cobra.Command, format output.Format, chart charts.Chart) error {
	entry := catalogEntry{Values: catalog.Defaults(chart)}
	catalog.Read(chart, "Chart.yaml", &entry)
	catalog.Read(chart, "values.schema.json", &entry.Schema)
	if format.Structured() {
		return format.Encode(cmd.OutOrStdout(), entry)
	}
	values, err := fs.ReadFile(chart.Files, "values.yaml")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "# %s %s: %s\n\n%s", entry.Name, entry.Version, entry.Description, values)
	return err
}

func saveChart(chart charts.Chart, path string) error {
	archive, err := addons.Pack(chart.Files)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, archive.Data, 0o600); err != nil {
		return fmt.Errorf("saving chart %s: %w", chart.Name, err)
	}
	return nil
}
