package install

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/ctl/internal/connect"
)

// helmRelease is Helm's record of an install of Ballast's chart.
type helmRelease struct {
	name     string
	settings Settings
	secrets  []corev1.Secret
}

// findHelmRelease returns nil if there is no record, or if it is of a larger chart that only includes Ballast's.
func findHelmRelease(ctx context.Context, cluster *connect.Cluster, releaseName string) (*helmRelease, error) {
	if releaseName == "" {
		return nil, nil
	}
	selector := labels.Set{"owner": "helm", "name": releaseName}.String()
	list, err := cluster.Kube.CoreV1().Secrets(cluster.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, fmt.Errorf("looking for the Helm release %s: %w", releaseName, err)
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	release, err := addons.ReadRelease(inEffect(list.Items).Data["release"], addons.Cluster{APIs: servedAPIs()})
	if err != nil {
		return nil, fmt.Errorf("reading the Helm release %s: %w", releaseName, err)
	}
	if release.Chart != name {
		return nil, nil
	}
	settings, err := ParseValues(release.Values)
	return &helmRelease{name: releaseName, settings: settings, secrets: list.Items}, err
}

// inEffect picks the deployed revision, since a later one may have failed, and otherwise the newest.
func inEffect(secrets []corev1.Secret) corev1.Secret {
	if i := slices.IndexFunc(secrets, func(s corev1.Secret) bool { return s.Labels["status"] == "deployed" }); i >= 0 {
		return secrets[i]
	}
	revision := func(s corev1.Secret) int {
		n, _ := strconv.Atoi(s.Labels["version"]) // one without a number sorts first
		return n
	}
	return slices.MaxFunc(secrets, func(a, b corev1.Secret) int { return revision(a) - revision(b) })
}

// retire deletes the record, so that Helm no longer acts on objects that are not its own.
func (r *helmRelease) retire(ctx context.Context, cluster *connect.Cluster) error {
	for _, secret := range r.secrets {
		err := cluster.Kube.CoreV1().Secrets(cluster.Namespace).Delete(ctx, secret.Name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting the record of the Helm release %s: %w", r.name, err)
		}
	}
	return nil
}
