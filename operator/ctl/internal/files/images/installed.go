package images

import (
	"context"
	"errors"
	"fmt"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/names"
)

// addOperator reports whether the cluster has one.
func (s set) addOperator(ctx context.Context, conn *cluster.Conn) (bool, error) {
	operator, err := conn.Operator(ctx)
	if operator == nil {
		return false, err
	}
	for _, container := range operator.Spec.Template.Spec.Containers {
		s.add(container.Image, names.Operator)
	}
	return true, nil
}

// addInstalled records the images of each Addon's newest revision.
func (s set) addInstalled(ctx context.Context, conn *cluster.Conn) error {
	addons, err := conn.ListAddons(ctx)
	if errors.Is(err, cluster.ErrNotInstalled) {
		return nil
	}
	if err != nil || len(addons) == 0 {
		return err
	}
	stored, err := preview.OpenStored(ctx, conn)
	if err != nil {
		return err
	}
	for _, addon := range addons {
		head, err := stored.Head(&addon)
		if err != nil {
			return fmt.Errorf("reading the revision of Addon %s: %w", addon.Name, err)
		}
		if head != nil {
			s.addObjects(head.All(), addon.Name)
		}
	}
	return nil
}
