package archive

import (
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/addons/excerpt"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/yamlalias"
)

// longestField truncates the fields of Chart.yaml, which end up in an Addon's status.
const longestField = 1000

// Metadata is the part of Chart.yaml that identifies a chart.
type Metadata struct{ Name, Version, AppVersion, KubeVersion string }

// ParseMetadata reads Chart.yaml with no bound on memory. Outside a child process, check its size and its aliases first.
func ParseMetadata(chartYAML []byte) (Metadata, error) {
	if err := yamlalias.Check(chartYAML); errors.Is(err, yamlalias.ErrTooLarge) {
		return Metadata{}, fault.New(fault.LimitExceeded, "reading Chart.yaml: %w", err)
	}
	var meta chart.Metadata
	if err := yaml.Unmarshal(chartYAML, &meta); err != nil {
		return Metadata{}, fmt.Errorf("reading Chart.yaml: %w", err)
	}
	short := func(text string) string { return excerpt.Of(text, longestField) }
	return Metadata{
		Name: short(meta.Name), Version: short(meta.Version), AppVersion: short(meta.AppVersion), KubeVersion: short(meta.KubeVersion),
	}, nil
}
