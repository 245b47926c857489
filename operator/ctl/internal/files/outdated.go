package files

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/internal/core/kubeversion"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// mostFetched bounds the archives of one chart that are fetched to read their kubeVersion, which a registry does not list.
const mostFetched = 50

// ChartVersions is one addon. A chart from a URL or from an object has no newer versions to list,
// and a cluster that gave no answer has only a problem.
type ChartVersions struct {
	Context string `json:"context,omitempty"`
	Name    string `json:"name,omitempty"`
	Chart   string `json:"chart,omitempty"`
	// Running is the version in the cluster, or the one that a file asks for.
	Running string `json:"running,omitempty"`
	// Planned is the chartVersion of the entry of spec.kubernetes for --kube-version. The newer versions are then newer than that.
	Planned string `json:"planned,omitempty"`
	// Unsupported is set if spec.kubernetes has no entry for --kube-version.
	Unsupported bool `json:"unsupported,omitempty"`
	// NewestPatch has the same major and minor version.
	NewestPatch string `json:"newestPatch,omitempty"`
	Newest      string `json:"newest,omitempty"`
	Outdated    bool   `json:"outdated"`
	Problem     string `json:"problem,omitempty"`
}

// credentials returns the data of an Addon's chart.secretRef. Without any, the repository is queried anonymously.
type credentials func(*v1.Addon) map[string][]byte

// Outdated looks up the newer versions of charts.
type Outdated struct {
	Fetcher *addons.Fetcher
	// KubeVersion, if set, leaves out the versions whose kubeVersion excludes it.
	KubeVersion string
}

// InFiles checks the Addons of some files. Their entries of spec.kubernetes are picked for an assumed version of Kubernetes.
func (o Outdated) InFiles(ctx context.Context, files *Set, assumed string) []ChartVersions {
	var all []v1.Addon
	for _, addon := range files.Addons {
		all = append(all, *addon.Addon)
		all[len(all)-1].Status = v1.AddonStatus{KubeVersion: assumed}
	}
	return o.checkAll(ctx, all, func(addon *v1.Addon) map[string][]byte {
		sources, _ := files.SourcesOf(addon)
		data, _ := sources.Secret(addon, addon.Spec.Chart.SecretRef)
		return data
	})
}

// InCluster checks a cluster's Addons.
func (o Outdated) InCluster(ctx context.Context, conn *cluster.Conn, selection cluster.Selection) ([]ChartVersions, error) {
	all, err := conn.Select(ctx, selection)
	return o.checkAll(ctx, all, func(addon *v1.Addon) map[string][]byte {
		ref := addon.Spec.Chart.SecretRef
		if ref == nil {
			return nil
		}
		id := build.SourceID(addon, "Secret", ref.Namespace, ref.Name)
		secret, _ := conn.Kube.CoreV1().Secrets(id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
		return secret.Data
	}), err
}

func (o Outdated) checkAll(ctx context.Context, all []v1.Addon, secretOf credentials) []ChartVersions {
	return parallel.Map(parallel.Few, all, func(addon v1.Addon) ChartVersions {
		item := o.versionsOf(&addon)
		if err := o.findNewer(ctx, &item, &addon, secretOf); err != nil {
			item.Problem = err.Error()
		}
		return item
	})
}

// versionsOf says what an Addon has, without asking a repository.
func (o Outdated) versionsOf(addon *v1.Addon) ChartVersions {
	entry, _ := kubeversion.Match(&addon.Spec, addon.Status.KubeVersion) // With no match, spec.chart has the only version to go by.
	chart := kubeversion.Chart(addon.Spec.Chart, entry)
	item := ChartVersions{Name: addon.Name, Chart: chart.Name, Running: chart.Version}
	if running := addon.Status.Chart; running != nil && running.Name == chart.Name {
		item.Running = cmp.Or(running.Version, chart.Version)
	}
	if o.KubeVersion == "" {
		return item
	}
	entry, err := kubeversion.Match(&addon.Spec, o.KubeVersion)
	item.Unsupported = err != nil
	if entry.ChartVersion != item.Running {
		item.Planned = entry.ChartVersion
	}
	return item
}

func (o Outdated) findNewer(ctx context.Context, item *ChartVersions, addon *v1.Addon, secretOf credentials) error {
	chart := addon.Spec.Chart
	if chart.From != nil || chart.URL != "" {
		return nil
	}
	secret := secretOf(addon)
	releases, err := o.Fetcher.Releases(ctx, chart, secret)
	if err != nil {
		return err
	}
	// Only the releases that would be shown are fetched. One that does not fit is dropped, and the next takes its place.
	fitting := map[string]bool{"": true}
	for range mostFetched {
		found := *item
		found.compare(releases)
		release := found.Newest
		if fitting[release] {
			release = found.NewestPatch
		}
		if o.KubeVersion == "" || fitting[release] {
			*item = found
			return nil
		}
		chart.Version = release
		chart.Digest = ""
		archive, err := o.Fetcher.Fetch(ctx, chart, secret)
		if err != nil {
			return err
		}
		fitting[release] = kubeversion.ChartAllows(archive.KubeVersion, o.KubeVersion)
		if !fitting[release] {
			releases = slices.DeleteFunc(releases, func(other string) bool { return other == release })
		}
	}
	return fmt.Errorf("stopped looking for a release for Kubernetes %s after the %d newest", o.KubeVersion, mostFetched)
}

// compare takes the releases, oldest first.
func (i *ChartVersions) compare(releases []string) {
	running, err := semver.NewVersion(cmp.Or(i.Planned, i.Running))
	for _, release := range releases {
		i.Newest = release
		if err != nil {
			continue
		}
		version := semver.MustParse(release) // Only those that parse are releases.
		i.Outdated = version.GreaterThan(running)
		if version.Major() == running.Major() && version.Minor() == running.Minor() {
			i.NewestPatch = release
		}
	}
}

// OutdatedItems lists the clusters' answers, with a row for each that has none.
func OutdatedItems(results []cluster.Answer[[]ChartVersions]) []ChartVersions {
	failed := func(err error) ChartVersions { return ChartVersions{Problem: err.Error()} }
	return cluster.Rows(results, failed, func(item *ChartVersions, context string) { item.Context = context })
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
		if item.Planned != "" {
			row.Note(output.Faint, "spec.kubernetes has chart "+item.Planned+" for that version of Kubernetes")
		}
		if item.Unsupported {
			row.Note(output.Yellow, "spec.kubernetes has no entry for that version of Kubernetes")
		}
		if item.Problem != "" {
			row.Note(output.Red, item.Problem)
		}
	}
	p.Table(table)
}
