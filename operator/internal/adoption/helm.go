package adoption

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/apply"
	"ballast.sh/ballast/operator/internal/field"
	"ballast.sh/ballast/operator/internal/object"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store"
)

// records lists the Secrets in which Helm keeps the addon's release.
func records(ctx context.Context, s *apply.Session) ([]*object.Live, error) {
	secrets := object.Core("Secret", s.Addon.TargetNamespace(), "")
	found, err := s.Client.List(ctx, secrets, "owner=helm,name="+s.Addon.ReleaseName())
	if err != nil {
		return nil, problem.Read(secrets.ObjectRef, err)
	}
	return found, nil
}

// readRelease takes in the deployed revision of the Helm release, or else its last one.
func (f *Found) readRelease(ctx context.Context, s *apply.Session) error {
	secrets, err := records(ctx, s)
	var chosen *object.Live
	var deployed bool
	for _, secret := range secrets {
		labels := field.At[field.Tree](secret.Tree(), "metadata", "labels")
		number, _ := strconv.ParseInt(field.At[string](labels, "version"), 10, 64)
		isDeployed := labels["status"] == "deployed"
		if labels["status"] != "uninstalled" && (isDeployed && !deployed || isDeployed == deployed && number > f.HelmRevision) {
			chosen, deployed, f.HelmRevision = secret, isDeployed, number
		}
	}
	if chosen == nil {
		return err
	}
	data, _ := base64.StdEncoding.DecodeString(field.At[string](chosen.Tree(), "data", "release"))
	release, err := addons.ReadRelease(data, s.Client.APIs().Cluster)
	if err != nil {
		return problem.New(problem.Lasting, problem.Refused, "cannot read Helm's record of the release, %s: %s", chosen, err)
	}
	f.Chart = v1.ChartStatus{Name: release.Chart, Version: release.Version, AppVersion: release.AppVersion}
	f.Objects = revision.Manifests(release.Objects)
	return nil
}

// RetireHelm deletes Helm's record of the release, so that helm uninstall cannot delete the addon.
func RetireHelm(ctx context.Context, s *apply.Session) error {
	secrets, err := records(ctx, s)
	for _, secret := range secrets {
		s.Intend(ctx, "delete", []object.ID{secret.ID})
		if err := s.Delete(ctx, secret); err != nil {
			return err
		}
		s.Journal.Append(store.Event{
			Type: store.Pruned, Object: store.Object(secret.ObjectRef), Message: fmt.Sprintf("Deleted %s.", secret),
			Cause: "It is Helm's record of the release, with which helm uninstall could delete the addon.",
		})
	}
	return err
}
