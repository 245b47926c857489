package files

import (
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// UseChart puts a local chart in place of that of the only Addon, or else of each that has a chart of the same name.
func (s *Set) UseChart(path string) error {
	if path == "" {
		return nil
	}
	format := v1.FormatHelm
	if len(s.Addons) == 1 {
		format = s.Addons[0].Spec.Chart.Format
	}
	chart, err := addons.OpenLocal(path, format)
	if err != nil {
		return exit.Usage.Errorf("--chart: %w", err)
	}
	for i, addon := range s.Addons {
		namesIt := addon.Spec.Chart.Name == chart.Name && addon.Spec.Chart.Format != v1.FormatManifests
		if len(s.Addons) == 1 || namesIt {
			s.Addons[i].Local = &chart
		}
	}
	if !slices.ContainsFunc(s.Addons, func(a Addon) bool { return a.Local != nil }) {
		return exit.Usage.Errorf("--chart is chart %s, which none of the Addons has; name the Addon that it is for", chart.Name)
	}
	return nil
}
