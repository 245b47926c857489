package source

import (
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/sandbox"
	"ballast.sh/ballast/addons/internal/yamlalias"
)

// smallMetadata is a size of Chart.yaml that takes a few MiB to parse at worst, unless it has aliases.
const smallMetadata = 16 << 10

var metadataParser = sandbox.NewParser("Chart.yaml", fault.ChartUnavailable, func(file sandbox.Input, _ struct{}) (archive.Metadata, error) {
	return archive.ParseMetadata(file.Bytes())
})

// Open checks that data is a chart within the limits, and identifies it. A Chart.yaml that could take much memory is parsed in a child.
func Open(ctx context.Context, chart v1.Chart, data []byte) (archive.Archive, error) {
	if chart.Format == v1.FormatManifests {
		return archive.OfManifests(chart.Name, chart.Version, data)
	}
	return archive.Open(data, func(chartYAML []byte) (archive.Metadata, error) {
		if len(chartYAML) <= smallMetadata && !yamlalias.Possible(chartYAML) {
			return archive.ParseMetadata(chartYAML)
		}
		return metadataParser.Parse(ctx, sandbox.Metadata, chartYAML, struct{}{})
	})
}
