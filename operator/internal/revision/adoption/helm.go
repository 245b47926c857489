package adoption

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision/helmrecord"
	"ballast.sh/ballast/operator/internal/revision/rendered"
)

// HelmRecords lists the Secrets in which Helm keeps the addon's release.
func HelmRecords(ctx context.Context, s *cache.View) ([]*object.Live, error) {
	secrets := object.Core("Secret", s.Addon.TargetNamespace(), "")
	found, err := s.Client.List(ctx, secrets, helmrecord.Selector(s.Addon.ReleaseName()))
	if err != nil {
		return nil, problem.Read(secrets.ObjectRef, err)
	}
	return found, nil
}

// readRelease takes in the revision of the Helm release that is in effect, if there is one.
func (f *Found) readRelease(ctx context.Context, s *cache.View) error {
	lives, err := HelmRecords(ctx, s)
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
	f.Chart = v1.ChartStatus{Name: release.Chart, Version: release.Version, AppVersion: release.AppVersion}
	f.HelmRevision, f.Objects = helmrecord.Number(record), rendered.Manifests(release.Objects)
	return nil
}
