package images

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/ctl/internal/connect"
	"ballast.sh/ballast/operator/ctl/internal/presence"
	"ballast.sh/ballast/operator/internal/preview"
	"ballast.sh/ballast/operator/internal/revision"
)

// addOperator reports whether the cluster has one.
func (s set) addOperator(ctx context.Context, cluster *connect.Cluster) (bool, error) {
	operator, err := cluster.Kube.AppsV1().Deployments(cluster.Namespace).Get(ctx, presence.OperatorName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading the operator's Deployment: %w", err)
	}
	for _, container := range operator.Spec.Template.Spec.Containers {
		s.add(container.Image, presence.OperatorName)
	}
	return true, nil
}

// addInstalled records the images of each Addon's newest revision.
func (s set) addInstalled(ctx context.Context, cluster *connect.Cluster) error {
	addons, err := cluster.ListAddons(ctx)
	if errors.Is(err, connect.ErrNotInstalled) {
		return nil
	}
	if err != nil || len(addons) == 0 {
		return err
	}
	stored, err := preview.OpenStored(ctx, cluster.Config, cluster.Namespace)
	if err != nil {
		return err
	}
	for _, addon := range addons {
		head, err := stored.Head(&addon)
		if head != nil {
			err = s.addRevision(head)
		}
		if err != nil {
			return fmt.Errorf("reading the revision of Addon %s: %w", addon.Name, err)
		}
	}
	return nil
}

func (s set) addRevision(head *revision.Revision) error {
	objects := slices.Clone(head.Objects)
	for _, hook := range head.Hooks {
		objects = append(objects, hook.Manifest)
	}
	for _, object := range objects {
		if err := s.addObject(object.ObjectRef, object.JSON, head.Addon); err != nil {
			return err
		}
	}
	return nil
}
