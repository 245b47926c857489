package files

import (
	"cmp"
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/revision/build"
)

const parallelLookups = 8

// ChartVersions is one addon. A chart from a URL or from an object has no newer versions to list,
// and a cluster that gave no answer has only a problem.
type ChartVersions struct {
	Context string `json:"context,omitempty"`
	Name    string `json:"name,omitempty"`
	Chart   string `json:"chart,omitempty"`
	// Running is the version in the cluster, or the one that a file asks for.
	Running string `json:"running,omitempty"`
	// NewestPatch has the same major and minor version.
	NewestPatch string `json:"newestPatch,omitempty"`
	Newest      string `json:"newest,omitempty"`
	Outdated    bool   `json:"outdated"`
	Problem     string `json:"problem,omitempty"`
}

// credentials returns the data of an Addon's chart.secretRef. Without any, the repository is queried anonymously.
type credentials func(*v1.Addon) map[string][]byte

// OutdatedInFiles checks the Addons of some files.
func OutdatedInFiles(ctx context.Context, fetcher *addons.Fetcher, files *Set) []ChartVersions {
	var all []v1.Addon
	for _, addon := range files.Addons {
		all = append(all, *addon.Addon)
	}
	return checkVersions(ctx, fetcher, all, func(addon *v1.Addon) map[string][]byte {
		sources, _ := files.SourcesOf(addon)
		data, _ := sources.Secret(addon, addon.Spec.Chart.SecretRef)
		return data
	})
}

// OutdatedInCluster checks a cluster's Addons.
func OutdatedInCluster(ctx context.Context, fetcher *addons.Fetcher, conn *cluster.Conn, selection cluster.Selection) ([]ChartVersions, error) {
	all, err := conn.Select(ctx, selection)
	return checkVersions(ctx, fetcher, all, func(addon *v1.Addon) map[string][]byte {
		ref := addon.Spec.Chart.SecretRef
		if ref == nil {
			return nil
		}
		id := build.SourceID(addon, "Secret", ref.Namespace, ref.Name)
		secret, _ := conn.Kube.CoreV1().Secrets(id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
		return secret.Data
	}), err
}

func checkVersions(ctx context.Context, fetcher *addons.Fetcher, all []v1.Addon, secretOf credentials) []ChartVersions {
	items := make([]ChartVersions, len(all))
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallelLookups, len(all), func(i int) {
		chart := all[i].Spec.Chart
		items[i] = ChartVersions{Name: all[i].Name, Chart: chart.Name, Running: chart.Version}
		if running := all[i].Status.Chart; running != nil && running.Name == chart.Name {
			items[i].Running = cmp.Or(running.Version, chart.Version)
		}
		if chart.From != nil || chart.URL != "" {
			return
		}
		releases, err := fetcher.Releases(ctx, chart, secretOf(&all[i]))
		if items[i].compare(releases); err != nil {
			items[i].Problem = err.Error()
		}
	})
	return items
}

// compare takes the releases, oldest first.
func (i *ChartVersions) compare(releases []string) {
	running, err := semver.NewVersion(i.Running)
	for _, release := range releases {
		if i.Newest = release; err != nil {
			continue
		}
		version := semver.MustParse(release) // Only those that parse are releases.
		if i.Outdated = version.GreaterThan(running); version.Major() == running.Major() && version.Minor() == running.Minor() {
			i.NewestPatch = release
		}
	}
}

// OutdatedItems lists the clusters' answers, with a row for each that has none.
func OutdatedItems(results []cluster.Answer[[]ChartVersions]) (items []ChartVersions) {
	for _, result := range results {
		if result.Err != nil {
			result.Value = []ChartVersions{{Problem: result.Err.Error()}}
		}
		for _, item := range result.Value {
			item.Context = result.Context
			items = append(items, item)
		}
	}
	return items
}

// OutdatedCode is the exit code for one cluster's addons.
func OutdatedCode(items []ChartVersions) exit.Code {
	if slices.ContainsFunc(items, func(item ChartVersions) bool { return item.Problem != "" }) {
		return exit.Unknown
	}
	return exit.Yes
}

// PrintOutdated shows a table.
func PrintOutdated(p *output.Printer, items []ChartVersions, many bool) {
	table := output.NewFleetTable(many, "NAME", "CHART", "RUNNING", "NEWEST PATCH", "NEWEST")
	for _, item := range items {
		cells := []string{item.Context, item.Name, item.Chart, item.Running, item.NewestPatch, item.Newest}
		for i := range cells {
			cells[i] = cmp.Or(cells[i], "-")
		}
		row := table.Row(cells...)
		if item.Outdated {
			row.Style(3, output.Yellow)
		}
		if item.Problem != "" {
			row.Note(output.Red, item.Problem)
		}
	}
	p.Table(table)
}
