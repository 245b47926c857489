package controller

import (
	"context"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube"
)

// endSuspension fails if someone has given the suspension more time meanwhile. It returns the Addon that the reconcile is to go on with.
func (c *addonCache) endSuspension(ctx context.Context, addon *v1.Addon) (*v1.Addon, error) {
	pointer := func(name string) string { return "/metadata/annotations/" + strings.ReplaceAll(name, "/", "~1") }
	edits := []field.Edit{
		{Op: "test", Path: pointer(v1.SuspendUntilAnnotation), Value: addon.Annotations[v1.SuspendUntilAnnotation]},
		{Op: "remove", Path: pointer(v1.SuspendUntilAnnotation)},
	}
	if _, set := addon.Annotations[v1.SuspendAnnotation]; set {
		edits = append(edits, field.Edit{Op: "remove", Path: pointer(v1.SuspendAnnotation)})
	}
	written, err := c.edit(ctx, addon, edits)
	if err != nil || written.Generation != addon.Generation { // A newer spec is for the next reconcile.
		return addon, err
	}
	return written, nil
}

func (c *addonCache) setFinalizer(ctx context.Context, addon *v1.Addon, wanted bool) error {
	finalizers := slices.DeleteFunc(append([]string{}, addon.Finalizers...), func(name string) bool { return name == v1.Finalizer })
	if wanted {
		finalizers = append(finalizers, v1.Finalizer)
	}
	edits := []field.Edit{{Op: "add", Path: "/metadata/finalizers", Value: finalizers}, kube.IfUnchanged(addon.ResourceVersion)}
	if _, err := c.edit(ctx, addon, edits); err != nil {
		return problem.New(problem.Transient, problem.Retrying, "cannot edit the Addon's finalizers: %s", err)
	}
	return nil
}

func (c *addonCache) crdStatus(ctx context.Context) rollout.CRDStatus {
	crd, err := c.client.Get(ctx, addonCRD)
	if err != nil {
		return rollout.CRDStatus{Obstacle: failure(problem.Read(addonCRD.ObjectRef, err))}
	}
	return rollout.CRDStatus{Going: crd == nil || crd.Deleting}
}
