// Package catalog finds the built-in charts, and reads their defaults.
package catalog

import (
	"fmt"
	"io/fs"

	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Find returns the built-in chart of this name, if there is one.
func Find(name string) (chart charts.Chart, found bool) {
	for _, chart := range charts.Builtin() {
		if chart.Name == name {
			return chart, true
		}
	}
	return charts.Chart{}, false
}

// Defaults returns a chart's own values.
func Defaults(chart charts.Chart) (values field.Tree) {
	Read(chart, "values.yaml", &values)
	return values
}

// Read decodes one of a chart's YAML or JSON files. They are embedded, so only a broken build fails to.
func Read[T any](chart charts.Chart, name string, into *T) {
	data, err := fs.ReadFile(chart.Files, name)
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		panic(fmt.Sprintf("%s of the built-in chart %s %s: %v", name, chart.Name, chart.Version, err))
	}
}
