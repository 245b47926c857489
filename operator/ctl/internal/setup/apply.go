package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

// claimAndDryRun takes over an object's fields from other installers, and then checks that the server would accept the object.
func claimAndDryRun(ctx context.Context, conn *cluster.Conn, object *unstructured.Unstructured) error {
	k, err := kindOf(object)
	if err != nil {
		return err
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := k.get(ctx, conn, object.GetName())
		switch {
		case live == nil:
			return err
		case !isBallasts(live):
			return exit.No.Errorf("%s exists and is not Ballast's: remove it, or label it %s=%s", describe(live), names.Label, name)
		}
		return claimFields(ctx, conn, k, live)
	})
	if err != nil {
		return err
	}
	return apply(ctx, conn, object, metav1.DryRunAll)
}

// claimFields takes over another installer's fields. Left with it, a setting that is dropped would stay.
func claimFields(ctx context.Context, conn *cluster.Conn, k kind, live *unstructured.Unstructured) error {
	installers := installersOf(live)
	if installers.Len() == 0 {
		return nil
	}
	entries := live.GetManagedFields()
	for i, entry := range entries {
		if installers.Has(entry.Manager) && entry.Subresource == "" {
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate // csaupgrade merges only updates.
		}
	}
	live.SetManagedFields(entries)
	if err := csaupgrade.UpgradeManagedFields(live, installers, fieldManager); err != nil {
		return fmt.Errorf("taking over %s: %w", describe(live), err)
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: live.GetResourceVersion(), ManagedFields: live.GetManagedFields(),
	}})
	if err != nil {
		return err
	}
	_, err = k.client(conn).Patch(ctx, live.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if err != nil {
		return fmt.Errorf("taking over %s: %w", describe(live), err)
	}
	return nil
}

// installersOf returns the field managers of an object that stand for another way to install the chart.
func installersOf(live *unstructured.Unstructured) sets.Set[string] {
	isInstaller := ownership.Installed(live.Object, false)
	managers := sets.New[string]()
	for _, owner := range field.OwnersOf(live.Object) {
		if isInstaller(owner) && owner.Manager != fieldManager {
			managers.Insert(owner.Manager)
		}
	}
	return managers
}

// apply does not use the operator's kube.Client, which finds each kind by discovery and always writes as the operator's field manager.
func apply(ctx context.Context, conn *cluster.Conn, object *unstructured.Unstructured, dryRun ...string) error {
	k, err := kindOf(object)
	if err != nil {
		return err
	}
	_, err = k.client(conn).Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dryRun})
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err) && k.group == "monitoring.coreos.com":
		return exit.No.Errorf("the cluster does not serve %s: install the Prometheus operator's CRDs first, or leave that setting off", k.kind)
	case apierrors.IsNotFound(err) && k.group == "admissionregistration.k8s.io":
		return exit.No.Errorf("the cluster does not serve %s: the setting `policies` needs Kubernetes 1.30; "+
			"where that API is turned off, turn off editWarnings and policies.onCallOnlyRequests too", k.kind)
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
		return exit.No.Errorf("the server refuses %s: %w", describe(object), err)
	}
	return fmt.Errorf("applying %s: %w", describe(object), err)
}

// remove deletes the chart's objects of this kind other than those in except, and reports whether there was any.
func remove(ctx context.Context, conn *cluster.Conn, k kind, except []*unstructured.Unstructured) (removed bool, err error) {
	for _, name := range k.names() {
		if contains(except, k, name) {
			continue
		}
		live, err := k.get(ctx, conn, name)
		if err != nil {
			return false, err
		}
		if live == nil || !isBallasts(live) {
			continue
		}
		err = k.client(conn).Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(live.GetUID())))
		if err != nil && !apierrors.IsNotFound(err) {
			return false, fmt.Errorf("deleting %s: %w", describe(live), err)
		}
		removed = true
	}
	return removed, nil
}

func contains(objects []*unstructured.Unstructured, k kind, name string) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == k.kind && o.GetName() == name })
}
