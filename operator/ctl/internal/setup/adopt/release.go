package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/revision/capture"
	"ballast.sh/ballast/operator/internal/revision/helmrecord"
)

// current leaves out the records that no longer say what runs.
const current = "status notin (superseded,uninstalled)"

// findRelease returns a Helm release's deployed revision and the namespace of its records, or nil if there is no such release.
func (a *adopter) findRelease(ctx context.Context, namespace, name string) (found *addons.Release, storage string, err error) {
	list, err := a.cluster.Kube.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: helmrecord.Selector(name) + "," + current})
	if err != nil {
		return nil, "", fmt.Errorf("looking for Helm release %s: %w", name, err)
	}
	if len(list.Items) == 0 {
		return nil, "", nil
	}
	record, err := deployedRecord(name, list.Items)
	if err != nil {
		return nil, "", err
	}
	release, err := helmrecord.Read(record, a.env.Cluster)
	if err != nil {
		return nil, "", err
	}
	return &release, record.Namespace, nil
}

// deployedRecord picks the newest record, which must be the deployed one. After a failed or
// unfinished upgrade the objects are a mix of two revisions, and no Addon matches them.
func deployedRecord(name string, records []corev1.Secret) (corev1.Secret, error) {
	var namespaces []string
	for _, record := range records {
		namespaces = append(namespaces, record.Namespace)
	}
	slices.Sort(namespaces)
	namespaces = slices.Compact(namespaces)
	if len(namespaces) > 1 {
		return corev1.Secret{}, exit.Usage.Errorf("there are Helm releases called %s in %s; choose one with --namespace",
			name, strings.Join(namespaces, ", "))
	}
	newest := helmrecord.Newest(records)
	if !helmrecord.Deployed(newest) {
		return corev1.Secret{}, exit.No.Errorf("revision %d of Helm release %s/%s is %s; finish it or roll it back with Helm, then adopt it",
			helmrecord.Number(newest), newest.Namespace, name, helmrecord.Status(newest))
	}
	return newest, nil
}

// errNoRelease means that there is no Helm release of some name.
var errNoRelease = errors.New("there is no Helm release")

// captureRelease captures a Helm release that no HelmRelease describes.
func (a *adopter) captureRelease(ctx context.Context, namespace, name string, addon *v1.Addon) (capture.Result, error) {
	release, storage, err := a.findRelease(ctx, namespace, name)
	if err != nil {
		return capture.Result{}, err
	}
	if release == nil {
		return capture.Result{}, exit.Usage.Errorf("%w %q in %s", errNoRelease, name, cmp.Or(namespace, "any namespace"))
	}
	spec := &addon.Spec
	spec.Namespace = release.Namespace
	if release.Name != a.Name {
		spec.ReleaseName = release.Name
	}
	noteStorage(addon, storage)
	if spec.Chart, err = a.findChart(ctx, *release); err != nil {
		return capture.Result{}, err
	}
	return capture.Release(ctx, a.env, *release, capture.Settings{Chart: a.fetch(ctx, spec.Chart)})
}

// findChart picks the first of the repositories that has a release's chart. If there is one release and one repository, that is
// the answer even if it cannot be reached from here.
func (a *adopter) findChart(ctx context.Context, release addons.Release) (v1.Chart, error) {
	builtin := v1.Chart{Name: release.Chart, Version: release.Version}
	var failures []error
	for _, repository := range a.Repositories {
		chart := v1.Chart{Name: release.Chart, Version: release.Version, Repository: repository, PlainHTTP: a.PlainHTTP}
		if len(a.Repositories) == 1 && !a.All {
			return chart, nil
		}
		_, err := a.fetcher.Fetch(ctx, chart, nil)
		if err == nil {
			return chart, nil
		}
		failures = append(failures, err)
	}
	if _, err := files.FindBuiltin(release.Chart, release.Version); err == nil {
		return builtin, nil
	}
	for _, err := range failures {
		a.notes.Warnf("%v", err)
	}
	return v1.Chart{}, exit.Usage.Errorf("Helm does not record where chart %s %s of release %s/%s came from; give --repository",
		release.Chart, release.Version, release.Namespace, release.Name)
}

// fetch returns a chart, or warns and returns nil.
func (a *adopter) fetch(ctx context.Context, chart v1.Chart) *addons.Archive {
	var archive addons.Archive
	var credentials map[string][]byte
	var err error
	if ref := chart.SecretRef; ref != nil {
		credentials, err = a.readKeys(ctx, object.Core("Secret", ref.Namespace, ref.Name))
	}
	if err == nil {
		archive, err = a.fetcher.Fetch(ctx, chart, credentials)
	}
	if err != nil {
		a.notes.Warnf("the chart could not be fetched, so the changes below come from Helm's record alone. "+
			"If the repository needs credentials, they belong in chart.secretRef. %v", err)
		return nil
	}
	return &archive
}

// suggestRelease names a release that Flux may have made from a HelmRelease called NAME, which has since been deleted.
func (a *adopter) suggestRelease(ctx context.Context) string {
	releases, _ := a.listReleases(ctx) // It is only a hint.
	for _, release := range releases {
		if strings.HasSuffix(release.Name, "-"+a.Name) {
			return fmt.Sprintf(" (for %s, give --release %s)", release, release.Name)
		}
	}
	return ""
}
