package adoption

import (
	"cmp"
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision/helmrecord"
	"ballast.sh/ballast/operator/internal/revision/rendered"
)

// StorageAnnotation is set on an Addon to name the namespace with Helm's records of the release, if that is not the addon's.
// Ballast never searches all namespaces, since anyone who can write a Secret could then choose what it prunes.
const StorageAnnotation = "ballast.sh/helm-storage-namespace"

// HelmRecords lists the Secrets in which Helm keeps the addon's release. With no storage namespace, they are in the addon's.
func HelmRecords(ctx context.Context, s *cache.View, storage string) ([]*object.Live, error) {
	secrets := object.Core("Secret", cmp.Or(storage, s.Addon.TargetNamespace()), "")
	found, err := s.Client.List(ctx, secrets, helmrecord.Selector(s.Addon.ReleaseName()))
	if err != nil {
		return nil, problem.Read(secrets.ObjectRef, err)
	}
	return found, nil
}

// findRelease looks for the Helm release where the Addon says it is, and then beside the HelmRelease that the live objects name.
func (f *Found) findRelease(ctx context.Context, s *cache.View, rendered []object.Manifest) error {
	err := f.readRelease(ctx, s, s.Addon.Annotations[StorageAnnotation])
	if err != nil || f.HelmRevision > 0 {
		return err
	}
	storage, err := helmReleaseNamespace(ctx, s, rendered)
	if storage == "" {
		return err
	}
	return f.readRelease(ctx, s, storage)
}

// helmReleaseNamespace returns the namespace of the HelmRelease that made the live objects, if one did. CRDs and Namespaces
// are passed over, since they are often another release's.
func helmReleaseNamespace(ctx context.Context, s *cache.View, rendered []object.Manifest) (string, error) {
	for _, manifest := range rendered {
		if manifest.IsFoundation() || !s.Client.APIs().Serves(manifest.ID) {
			continue
		}
		s.Cache.Expect(manifest.ID)
		live, err := s.Find(ctx, manifest.ID, true)
		if err != nil {
			return "", err
		}
		if live != nil {
			return field.At[string](live.Tree(), "metadata", "labels", ownership.HelmReleaseNamespace), nil
		}
	}
	return "", nil
}

// readRelease takes in the revision of the Helm release that is in effect, if there is one.
func (f *Found) readRelease(ctx context.Context, s *cache.View, storage string) error {
	lives, err := HelmRecords(ctx, s, storage)
	if err != nil {
		return err
	}
	secrets := make([]corev1.Secret, len(lives))
	for i, live := range lives {
		if err := json.Unmarshal(live.JSON, &secrets[i]); err != nil {
			return problem.Read(live.ObjectRef, err)
		}
	}
	record, found := helmrecord.InEffect(secrets)
	if !found {
		return nil
	}
	release, err := helmrecord.Read(record, s.Client.APIs().Cluster)
	if err != nil {
		return problem.New(problem.Persistent, problem.Refused, "%s", err)
	}
	if release.Namespace != s.Addon.TargetNamespace() {
		return nil // Flux keeps the records of releases in other namespaces too.
	}
	f.HelmStorage = storage
	f.Chart = v1.ChartStatus{Name: release.Chart, Version: release.Version, AppVersion: release.AppVersion}
	f.HelmRevision = helmrecord.Number(record)
	f.Objects = rendered.Manifests(release.Objects)
	return nil
}
