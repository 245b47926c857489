package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/legacy/bridge"
	"ballast.sh/ballast/store/progress"
)

// undoRequest rolls back to revision 0, which holds what an adoption found.
const undoRequest = "migration/0"

// rollBack returns each addon's objects to what the old operator had made.
func (m *Migration) rollBack(ctx context.Context, w *bridge.World, record *legacy.Migration) (waiting string, _ error) {
	var outcomes []string
	for _, link := range w.Links {
		if link.Addon == nil || link.Addon.DeletionTimestamp != nil {
			continue
		}
		outcome, err := m.rollBackOne(ctx, link, record)
		if err != nil {
			return "", err
		}
		outcomes = append(outcomes, outcome)
		if outcome == "" {
			waiting = cmp.Or(waiting, "Ballast's operator is rolling "+link.Name+" back; --keep-objects goes on without it")
		}
	}
	if waiting == "" {
		for _, outcome := range outcomes {
			m.out.Linef("%s", outcome)
		}
	}
	return waiting, nil
}

// rollBackOne returns how it ended, or "" while it has not.
func (m *Migration) rollBackOne(ctx context.Context, link legacy.Link, record *legacy.Migration) (string, error) {
	addon, status := link.Addon, link.Addon.Status
	left := func(why string) string { return fmt.Sprintf("Left the objects of %s as they are: %s.", link.Name, why) }
	changed := func(a legacy.Addon) bool { return record.Before[string(a.UID)].Generation != a.Generation }
	switch {
	case record.Before == nil:
		return left("no migration has recorded how it was"), nil
	case slices.ContainsFunc(link.Members(), changed):
		return left("its legacy Addon has changed since the migration"), nil
	case addon.Suspended():
		return left("it is suspended"), nil
	case addon.Annotations[v1.RollbackAnnotation] != undoRequest:
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1.RollbackAnnotation, undoRequest)
		_, err := m.cluster.Addons.Patch(ctx, addon.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: bridge.Manager})
		return "", err
	case status.Acknowledged.Rollback != undoRequest:
		return "", nil
	case ptr.Deref(status.RolledBackTo, -1) != 0:
		return left("no revision holds what ran before"), nil
	case status.Failure != nil:
		return fmt.Sprintf("Rolled %s back, but: %s", link.Name, status.Failure.Message), nil
	case status.Phase == string(progress.Complete):
		return fmt.Sprintf("Rolled %s back to what ran before.", link.Name), nil
	}
	return "", nil
}

// deleteAddons deletes the Ballast Addons and their Secrets, and leaves their objects running.
func (m *Migration) deleteAddons(ctx context.Context, w *bridge.World, record *legacy.Migration) (string, error) {
	for _, name := range record.Release {
		addon := w.Addons[name]
		if addon != nil && addon.Labels[legacy.DrivenLabel] != "true" {
			continue
		}
		if addon != nil {
			if err := m.bridge.DeleteAddon(ctx, addon, v1.DeletionOrphan); err != nil {
				return "", err
			}
			m.out.Linef("Deleted the Ballast Addon %s. Its objects stay.", name)
		}
		if err := m.bridge.DeleteSecret(ctx, w.Secret(name)); err != nil {
			return "", err
		}
	}
	return "", nil
}

// removeLabels looks through every kind: with the Addons gone, nothing lists their objects.
func (m *Migration) removeLabels(ctx context.Context, _ *bridge.World, record *legacy.Migration) (string, error) {
	if len(record.Release) == 0 {
		return "", nil
	}
	// An aggregated API that is down, as metrics-server's may be, holds none of them.
	lists, err := m.cluster.Kube.Discovery().ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return "", fmt.Errorf("discovering the cluster's kinds: %w", err)
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "patch"}}, lists))
	if err != nil {
		return "", err
	}
	selector := fmt.Sprintf("%s in (%s)", v1.AddonLabel, strings.Join(record.Release, ","))
	for resource := range resources {
		// A label that stays harms nothing, so it must not keep the old operator from starting.
		if err := m.unlabel(ctx, resource, selector); ctx.Err() != nil {
			return "", ctx.Err()
		} else if err != nil {
			m.out.Warnf("%s may still have Ballast's label: %v", resource.GroupResource(), err)
		}
	}
	m.out.Linef("Removed the label %s from their objects.", v1.AddonLabel)
	return "", nil
}

func (m *Migration) unlabel(ctx context.Context, resource schema.GroupVersionResource, selector string) error {
	if resource.Resource == "events" {
		return nil
	}
	objects := m.cluster.Metadata.Resource(resource)
	list, err := objects.Namespace(corev1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, v1.AddonLabel)
	for _, object := range list.Items {
		_, err := objects.Namespace(object.Namespace).Patch(ctx, object.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
