package adopt

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/setup/adopt/flux"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// ownRelease is the name of Ballast's own Helm release.
const ownRelease = "ballast"

// batch collects the Addons of several releases, and goes on past those that cannot be adopted.
type batch struct {
	notes  *output.Printer
	addons []*v1.Addon
	// code is No or Unknown once there has been an error.
	code exit.Code
}

// add prints what adopt says of one release under a heading.
func (b *batch) add(what, name string, adopt func() (*v1.Addon, error)) {
	b.notes.Linef("\n%s", b.notes.Paint(output.Bold, fmt.Sprintf("%s, as Addon %s:", what, name)))
	addon, err := adopt()
	if err != nil {
		b.fail(err)
	}
	if addon != nil {
		b.addons = append(b.addons, addon)
	}
}

func (b *batch) fail(err error) {
	b.notes.Linef("%s %s", b.notes.Paint(output.Red, "Error:"), err)
	b.code = max(b.code, exit.No)
	if exit.CodeOf(err) == exit.Unknown {
		b.code = exit.Unknown
	}
}

// result returns the Addons also if there is an error.
func (b *batch) result() ([]*v1.Addon, error) {
	if b.code != exit.Yes {
		return b.addons, b.code.Errorf("the output is incomplete: see the errors above")
	}
	if len(b.addons) == 0 {
		return nil, exit.No.Errorf("there is no release to adopt")
	}
	return b.addons, nil
}

// all adopts each HelmRelease, and then each Helm release that belongs to none.
func (a *adopter) all(ctx context.Context) ([]*v1.Addon, error) {
	releases, err := a.listReleases(ctx)
	if err != nil {
		return nil, err
	}
	b := &batch{notes: a.notes}
	var taken []string
	for _, from := range a.helmReleases() {
		a.Name = a.addonName(from)
		taken = append(taken, a.Name)
		b.add(from.String(), a.Name, func() (*v1.Addon, error) {
			return a.adopt(ctx, func(addon *v1.Addon) (capture.Result, error) { return a.captureHelmRelease(ctx, from, addon) })
		})
	}
	releases = slices.DeleteFunc(releases, func(release v1.ObjectRef) bool {
		return release.Name == ownRelease || slices.ContainsFunc(a.flux.Releases, func(r flux.HelmRelease) bool {
			return r.ReleaseName() == release.Name && r.StorageNamespace() == release.Namespace
		})
	})
	for _, release := range releases {
		a.Name = release.Name
		isNamesake := func(other v1.ObjectRef) bool { return other.Name == release.Name && other != release }
		if slices.Contains(taken, a.Name) || slices.ContainsFunc(releases, isNamesake) {
			a.Name = flux.Shorten(release.Namespace + "-" + release.Name)
		}
		b.add(release.String(), a.Name, func() (*v1.Addon, error) {
			return a.adopt(ctx, func(addon *v1.Addon) (capture.Result, error) {
				return a.captureRelease(ctx, release.Namespace, release.Name, addon)
			})
		})
	}
	return b.result()
}

// listReleases names the Helm releases by the namespaces of their records, which it does not download.
func (a *adopter) listReleases(ctx context.Context) (releases []v1.ObjectRef, err error) {
	secrets := a.cluster.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(a.Namespace)
	records, err := secrets.List(ctx, metav1.ListOptions{LabelSelector: "owner=helm," + current})
	if err != nil {
		return nil, fmt.Errorf("listing Helm's releases: %w", err)
	}
	for _, record := range records.Items {
		release := v1.ObjectRef{Kind: "Helm release", Namespace: record.Namespace, Name: record.Labels["name"]}
		if !slices.Contains(releases, release) {
			releases = append(releases, release)
		}
	}
	return releases, nil
}
