package files

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/revision/catalog"
)

// CatalogEntry is a built-in chart. Only a chart asked for by name has Values and Schema.
type CatalogEntry struct {
	Name        string         `json:"name"`
	Version     string         `json:"version"`
	AppVersion  string         `json:"appVersion"`
	KubeVersion string         `json:"kubeVersion"`
	Description string         `json:"description"`
	Values      map[string]any `json:"values,omitempty"`
	Schema      map[string]any `json:"schema,omitempty"`
}

// BuiltinNames lists the built-in charts.
func BuiltinNames() (names []string) {
	for _, chart := range charts.Builtin() {
		names = append(names, chart.Name)
	}
	return names
}

// FindBuiltin returns a built-in chart. The version may be empty.
func FindBuiltin(name, version string) (charts.Chart, error) {
	chart, found := catalog.Find(name)
	if !found {
		return charts.Chart{}, exit.Usage.Errorf("there is no built-in chart %q; there are %s", name, strings.Join(BuiltinNames(), ", "))
	}
	if version != "" && version != chart.Version {
		return charts.Chart{}, exit.Usage.Errorf("the built-in chart %s has no version %s in this release of Ballast; use version %s",
			name, version, chart.Version)
	}
	return chart, nil
}

// ListCatalog prints a row for each built-in chart.
func ListCatalog(out io.Writer, format output.Format) error {
	all := charts.Builtin()
	entries := make([]CatalogEntry, len(all))
	table := output.NewTable("NAME", "VERSION", "APP VERSION", "DESCRIPTION")
	for i, chart := range all {
		catalog.Read(chart, "Chart.yaml", &entries[i])
		table.Row(chart.Name, chart.Version, entries[i].AppVersion, entries[i].Description)
	}
	return format.Print(out, output.Items(entries), func(p *output.Printer) { p.Table(table) })
}

// ShowBuiltin prints for people what is also a valid values file.
func ShowBuiltin(out io.Writer, format output.Format, chart charts.Chart) error {
	entry := CatalogEntry{Values: catalog.Defaults(chart)}
	catalog.Read(chart, "Chart.yaml", &entry)
	catalog.Read(chart, "values.schema.json", &entry.Schema)
	if format.Structured() {
		return format.Encode(out, entry)
	}
	values, err := fs.ReadFile(chart.Files, "values.yaml")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "# %s %s: %s\n\n%s", entry.Name, entry.Version, entry.Description, values)
	return err
}

// SaveBuiltin writes a built-in chart's archive to a file.
func SaveBuiltin(chart charts.Chart, path string) error {
	archive, err := addons.Pack(chart.Files)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, archive.Data, 0o600); err != nil {
		return fmt.Errorf("saving chart %s: %w", chart.Name, err)
	}
	return nil
}
