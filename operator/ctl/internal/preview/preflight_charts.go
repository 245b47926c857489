package preview

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/kubeversion"
)

// newerCharts bounds the releases of a chart that are fetched and rendered in search of one that clears a blocker.
const newerCharts = 10

// adviseNewerChart adds to the blockers of a chart the newest release that has none. It adds nothing if the repository cannot be asked.
func (c *Cluster) adviseNewerChart(ctx context.Context, p Proposal, next *forecast, future target, findings []Finding) {
	chart := p.Addon.Spec.Chart
	hasOneArchive := chart.URL != "" || chart.From != nil
	if hasOneArchive || future.minor <= future.from || !slices.ContainsFunc(findings, isBlocker) {
		return
	}
	credentials, _ := next.sources.Secret(p.Addon, chart.SecretRef) // The render has reported a missing Secret.
	releases, _ := fetcher.Releases(ctx, chart, credentials)
	var advice, upgradeTo string
	for _, release := range kubeversion.NewerCharts(releases, next.Inputs().Version, newerCharts) {
		candidate := withChartVersion(p, release)
		if !c.works(ctx, candidate, future.Cluster, future.minor) {
			continue
		}
		// An entry's chartVersion would take the place of an upgrade that was made first.
		if next.Spec.Entry().ChartVersion == "" && c.works(ctx, candidate, c.Client.APIs().Cluster, future.from) {
			upgradeTo = "chart " + release
			advice = fmt.Sprintf("; chart %s renders for both versions, so upgrade to it first", release)
			break
		}
		if advice == "" {
			advice = fmt.Sprintf("; chart %s renders for 1.%d, so make it the chartVersion of an entry in spec.kubernetes", release, future.minor)
		}
	}
	for i, f := range findings {
		if isBlocker(f) {
			findings[i].Message += advice
			findings[i].UpgradeTo = upgradeTo
		}
	}
}

func isBlocker(f Finding) bool { return f.Severity == Blocker }

// withChartVersion puts a release in every entry, and makes one if there is none. A chart that an entry names has its signature checked.
func withChartVersion(p Proposal, release string) Proposal {
	p.Addon = p.Addon.DeepCopy()
	spec := &p.Addon.Spec
	spec.Chart.Digest = ""
	spec.Kubernetes = append(spec.Kubernetes, v1.KubernetesEntry{Version: "*"})
	for i := range spec.Kubernetes {
		spec.Kubernetes[i].ChartVersion = release
		spec.Kubernetes[i].ChartDigest = ""
	}
	return p
}

// works reports whether an Addon renders for a cluster, and only with APIs that it serves.
func (c *Cluster) works(ctx context.Context, p Proposal, cluster addons.Cluster, minor int) bool {
	f, err := c.observeOn(ctx, p, cluster.Version)
	if err != nil {
		return false
	}
	render, err := c.builder.RenderFor(ctx, f.Request, cluster)
	return err == nil && !slices.ContainsFunc(checkAPIs(render.All(), minor), isBlocker)
}
