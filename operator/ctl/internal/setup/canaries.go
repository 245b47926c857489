package setup

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	controllerapply "ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store/progress"
)

// withdrawCanaries undoes what an operator that has gone was in the middle of. A DaemonSet would otherwise stay under OnDelete for ever.
func withdrawCanaries(ctx context.Context, conn *cluster.Conn, addons []v1.Addon, warn *output.Printer) error {
	// The operator holds no DaemonSet before the status lists its canary.
	addons = slices.DeleteFunc(slices.Clone(addons), func(a v1.Addon) bool {
		return len(a.Status.Canaries) == 0 || progress.Phase(a.Status.Phase) == progress.Complete
	})
	if len(addons) > 0 {
		stored, err := preview.OpenStored(ctx, conn)
		if err != nil {
			return err
		}
		for _, addon := range addons {
			if err := withdrawCanariesOf(ctx, stored, &addon, warn); err != nil {
				return fmt.Errorf("withdrawing the canary of Addon %s: %w", addon.Name, err)
			}
		}
	}
	return deleteProbes(ctx, conn)
}

func withdrawCanariesOf(ctx context.Context, stored preview.Stored, addon *v1.Addon, warn *output.Printer) error {
	head, err := stored.Head(addon)
	if head == nil {
		return err
	}
	all, err := controllerapply.FindHeld(head, func(id object.ID) (*object.Live, error) { return stored.Read(ctx, id) })
	if err != nil {
		return err
	}
	for _, held := range all {
		if _, err := held.Withdraw(ctx, stored.Client, addon.Status.Canaries); err != nil {
			return err
		}
		warn.Warnf("Addon %s was in the middle of an upgrade; the canary node of %s gets its old pod back", addon.Name, held.DaemonSet)
	}
	for _, id := range head.CanaryCopies() {
		live, err := stored.Read(ctx, id)
		if live != nil {
			err = stored.Client.Delete(ctx, id, live.UID, metav1.DeletePropagationBackground)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteProbes deletes their Services, which own their pods.
func deleteProbes(ctx context.Context, conn *cluster.Conn) error {
	services := conn.Kube.CoreV1().Services(conn.Namespace)
	probes, err := services.List(ctx, metav1.ListOptions{LabelSelector: names.ProbeLabel})
	if err != nil {
		return fmt.Errorf("listing the operator's probes: %w", err)
	}
	for _, probe := range probes.Items {
		if err := services.Delete(ctx, probe.Name, metav1.DeleteOptions{}); err != nil {
			return fmt.Errorf("deleting the probe %s: %w", probe.Name, err)
		}
	}
	return nil
}
