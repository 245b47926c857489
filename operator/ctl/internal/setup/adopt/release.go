package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/revision/capture"
	"ballast.sh/ballast/operator/internal/revision/helmrecord"
)

// findRelease returns a Helm release's deployed revision, or nil if there is no such release.
func (a *adopter) findRelease(ctx context.Context, name string) (*addons.Release, error) {
	list, err := a.cluster.Kube.CoreV1().Secrets(a.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: helmrecord.Selector(name) + ",status notin (superseded,uninstalled)",
	})
	if err != nil {
		return nil, fmt.Errorf("looking for Helm release %s: %w", name, err)
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	record, err := deployedRecord(name, list.Items)
	if err != nil {
		return nil, err
	}
	release, err := helmrecord.Read(record, a.env.Cluster)
	if err != nil {
		return nil, err
	}
	return &release, nil
}

// deployedRecord picks the newest record, which must be the deployed one. After a failed or
// unfinished upgrade the objects are a mix of two revisions, and no Addon matches them.
func deployedRecord(name string, records []corev1.Secret) (corev1.Secret, error) {
	var namespaces []string
	for _, record := range records {
		namespaces = append(namespaces, record.Namespace)
	}
	slices.Sort(namespaces)
	if namespaces = slices.Compact(namespaces); len(namespaces) > 1 {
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

func (a *adopter) captureRelease(ctx context.Context, release addons.Release, spec *v1.AddonSpec) (capture.Result, error) {
	if _, err := files.FindBuiltin(release.Chart, release.Version); err != nil && a.Repository == "" {
		return capture.Result{}, exit.Usage.Errorf("Helm does not record where chart %s %s of release %s/%s came from; give --repository",
			release.Chart, release.Version, release.Namespace, release.Name)
	}
	if release.Name != a.Name {
		spec.ReleaseName = release.Name
	}
	spec.Chart = v1.Chart{Name: release.Chart, Version: release.Version, Repository: a.Repository, PlainHTTP: a.PlainHTTP}
	archive, err := addons.NewFetcher().Fetch(ctx, spec.Chart, nil)
	if err != nil {
		a.notes.Warnf("the chart could not be fetched, so the changes below come from Helm's record alone. "+
			"If the repository needs credentials, add chart.secretRef. %v", err)
		return capture.Release(ctx, a.env, release, nil)
	}
	return capture.Release(ctx, a.env, release, &archive)
}
