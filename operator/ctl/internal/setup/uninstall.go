package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Uninstall removes the operator, and leaves the addons running and all that a later install needs to carry on.
// Each step can be repeated, so it also finishes an uninstall that was interrupted, or that Helm made.
func Uninstall(ctx context.Context, conn *cluster.Conn, timeout time.Duration, out, warn *output.Printer) error {
	found, err := findExisting(ctx, conn)
	if err != nil {
		return err
	}
	if err := keepHelmSettings(ctx, conn, found.helm); err != nil {
		return err
	}
	removed, err := removeOperator(ctx, conn, timeout, warn)
	if err != nil {
		return err
	}
	// Only now, since a running operator would put the finalizers back.
	addons, err := releaseAddons(ctx, conn, warn)
	if err != nil {
		return err
	}
	if removed {
		out.Linef("Removed the operator from %s.", conn.Namespace)
	} else {
		out.Linef("There is no operator in %s.", conn.Namespace)
	}
	if removed || addons > 0 {
		out.Paragraph(0, output.Plain, fmt.Sprintf("Every addon keeps running, but drift is no longer repaired. The CRD, %s, their revisions, "+
			"the log and the settings stay, so `addonctl install` can continue from here. Deleting those would not stop anything that runs.",
			output.Count(addons, "Addon")))
	}
	if found.foreign && found.helm == nil {
		warn.Warnf("addonctl did not install this operator, and the tool that did may bring it back")
	}
	return out.Err()
}

func keepHelmSettings(ctx context.Context, conn *cluster.Conn, release *helmRelease) error {
	if release == nil {
		return nil
	}
	record, err := encodeRecord(release.settings, conn.Namespace)
	if err != nil {
		return err
	}
	if err := apply(ctx, conn, record); err != nil {
		return err
	}
	return release.deleteRecord(ctx, conn)
}

// removeOperator lets the operator stop while it still has its rights, so that it gives up its lease.
func removeOperator(ctx context.Context, conn *cluster.Conn, timeout time.Duration, warn *output.Printer) (removed bool, err error) {
	for _, k := range removable {
		was, err := remove(ctx, conn, k, nil)
		if err != nil {
			return false, err
		}
		removed = removed || was
		if k == deployments && !waitForPodsGone(ctx, conn, timeout) && ctx.Err() == nil {
			warn.Warnf("the operator's pod is still there after %s; its node may be down. It now loses its access to the cluster", timeout)
		}
	}
	return removed, nil
}

func waitForPodsGone(ctx context.Context, conn *cluster.Conn, timeout time.Duration) bool {
	return wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		pods, err := conn.OperatorPods(ctx)
		return err == nil && len(pods) == 0, nil
	}) == nil
}

// releaseAddons withdraws the canaries and removes the finalizers that nothing would act on, and returns how many Addons remain.
func releaseAddons(ctx context.Context, conn *cluster.Conn, warn *output.Printer) (remaining int, err error) {
	addons, err := conn.ListAddons(ctx)
	if errors.Is(err, cluster.ErrNotInstalled) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if err := withdrawCanaries(ctx, conn, addons, warn); err != nil {
		return 0, fmt.Errorf("%w (run uninstall again)", err)
	}
	for _, addon := range addons {
		if addon.DeletionTimestamp == nil {
			remaining++
		}
		index := slices.Index(addon.Finalizers, v1.Finalizer)
		if index < 0 {
			continue
		}
		path := fmt.Sprint("/metadata/finalizers/", index)
		patch := field.JSON([]field.Edit{{Op: "test", Path: path, Value: v1.Finalizer}, {Op: "remove", Path: path}})
		_, err := conn.Addons.Patch(ctx, addon.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		if err != nil && !apierrors.IsNotFound(err) {
			return 0, fmt.Errorf("removing the finalizer of Addon %s, which would make deleting it hang (run uninstall again): %w", addon.Name, err)
		}
		if addon.DeletionTimestamp != nil {
			warn.Warnf("Addon %s was being deleted; what is left of it keeps the label %s=%[1]s", addon.Name, v1.AddonLabel)
		}
	}
	return remaining, nil
}
