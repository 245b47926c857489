package setup

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/revision/helmrecord"
)

// helmRelease is Helm's record of an install of Ballast's chart.
type helmRelease struct {
	name     string
	settings Settings
	secrets  []corev1.Secret
}

// findHelmRelease returns nil if there is no record, or if it is of a larger chart that only includes Ballast's.
func findHelmRelease(ctx context.Context, conn *cluster.Conn, releaseName string) (*helmRelease, error) {
	if releaseName == "" {
		return nil, nil
	}
	list, err := conn.Kube.CoreV1().Secrets(conn.Namespace).List(ctx, metav1.ListOptions{LabelSelector: helmrecord.Selector(releaseName)})
	if err != nil {
		return nil, fmt.Errorf("looking for the Helm release %s: %w", releaseName, err)
	}
	record, found := helmrecord.InEffect(list.Items)
	if !found {
		return nil, nil
	}
	release, err := helmrecord.Read(record, addons.Cluster{APIs: servedAPIs()})
	if err != nil || release.Chart != name {
		return nil, err
	}
	settings, err := ParseValues(release.Values)
	return &helmRelease{name: releaseName, settings: settings, secrets: list.Items}, err
}

// deleteRecord deletes the record, so that Helm no longer acts on objects that are not its own.
func (r *helmRelease) deleteRecord(ctx context.Context, conn *cluster.Conn) error {
	for _, secret := range r.secrets {
		err := conn.Kube.CoreV1().Secrets(conn.Namespace).Delete(ctx, secret.Name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting the record of the Helm release %s: %w", r.name, err)
		}
	}
	return nil
}
