package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store/progress"
)

// stored maps each stored revision of an addon to the last healthy one before it, or to nil.
type stored map[int64]*int64

// readStored lists an addon's revisions from the metadata of their Secrets, without reading their data.
func readStored(ctx context.Context, conn *cluster.Conn, addon *v1.Addon) (stored, error) {
	secrets := conn.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(conn.Namespace)
	list, err := secrets.List(ctx, metav1.ListOptions{LabelSelector: revision.AddonLabel + "=" + addon.Name})
	if err != nil {
		return nil, fmt.Errorf("listing the revisions of %s: %w", addon.Name, err)
	}
	revisions := stored{}
	for _, secret := range list.Items {
		number := parseNumber(secret.Labels[revision.NumberLabel])
		if number != nil && revisions[*number] == nil {
			revisions[*number] = parseNumber(secret.Annotations[revision.HealthyAnnotation])
		}
	}
	return revisions, nil
}

// storedFromStatus is for someone who may not list Secrets. The operator refuses a revision that it turns out to lack.
func storedFromStatus(status v1.AddonStatus, to *int64) stored {
	revisions := stored{}
	for _, number := range []*int64{status.PreviousRevision, status.RolledBackTo, to} {
		if number != nil && *number < status.Revision {
			revisions[*number] = nil
		}
	}
	revisions[status.Revision] = status.PreviousRevision
	return revisions
}

func parseNumber(text string) *int64 {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil
	}
	return &number
}

// catchUp returns the Addon with its status at the newest stored revision. The status trails a revision's start by a moment,
// and someone who sees the damage at once must not be told that there is nothing to roll back.
func (s stored) catchUp(addon *v1.Addon) *v1.Addon {
	addon = addon.DeepCopy()
	for number := range s {
		if number > addon.Status.Revision {
			addon.Status.Revision = number
			addon.Status.RolledBackTo = nil
		}
	}
	return addon
}

// target picks the revision to go back to: the one asked for, or else the last healthy one before the current.
// For an addon that is rolled back already, that is the one that it was rolled back to.
func (s stored) target(addon *v1.Addon, to *int64) (int64, error) {
	current, code := addon.Status.Revision, exit.Usage
	if to == nil {
		to = cmp.Or(addon.Status.RolledBackTo, s[current])
		code = exit.No
		if to == nil {
			return 0, code.Errorf("%s has no healthy revision before %d; %s", addon.Name, current, s.describe())
		}
	}
	if _, found := s[*to]; !found {
		return 0, code.Errorf("revision %d of %s is not stored; %s", *to, addon.Name, s.describe())
	}
	if *to == current {
		return 0, code.Errorf("%s is already at revision %d", addon.Name, current)
	}
	return *to, nil
}

func (s stored) describe() string {
	if len(s) == 0 {
		return "none is stored in the operator's namespace (see --operator-namespace)"
	}
	var numbers []string
	for _, number := range slices.Sorted(maps.Keys(s)) {
		numbers = append(numbers, strconv.FormatInt(number, 10))
	}
	return "the stored ones are " + strings.Join(numbers, ", ")
}

// Rollback asks the operator to restore a revision. It is answered once that is healthy, or has failed.
// If the addon is rolled back to it already, nothing is sent, unless that rollback has failed.
func Rollback(ctx context.Context, conn *cluster.Conn, addon *v1.Addon, to *int64) (r Request, target int64, err error) {
	if err := refuseIfSuspended(addon, "roll back"); err != nil {
		return Request{}, 0, err
	}
	revisions, err := readStored(ctx, conn, addon)
	if apierrors.IsForbidden(err) {
		revisions = storedFromStatus(addon.Status, to)
		err = nil
	}
	if err == nil {
		addon = revisions.catchUp(addon)
		target, err = revisions.target(addon, to)
	}
	return rollbackTo(addon, target), target, err
}

// RollbackTo is Rollback for a caller that knows the revision. That may be the current one, which keeps a pending change from starting.
func RollbackTo(addon *v1.Addon, target int64) (Request, error) {
	return rollbackTo(addon, target), refuseIfSuspended(addon, "roll back")
}

func rollbackTo(addon *v1.Addon, target int64) Request {
	restores := func(status v1.AddonStatus) bool { return status.RolledBackTo != nil && *status.RolledBackTo == target }
	token, before := rollout.RollbackRequest(newToken(), addon, target), addon.Status.Revision
	already := restores(addon.Status) && addon.Status.Failure == nil && !status.RollbackPending(addon)
	r := Request{annotation: v1.RollbackAnnotation, value: &token, unneeded: already}
	r.answer = func(addon *v1.Addon) (string, error) {
		status := addon.Status
		// Someone else's request for the same revision is as good as this one.
		restoredSince := status.Revision > before && restores(status)
		switch {
		case !already && status.Acknowledged.Rollback != token && !restoredSince:
			return "", nil
		case !restores(status):
			return "", exit.No.Errorf("%[1]s was not rolled back to revision %[2]d; `addonctl history %[1]s` says why", addon.Name, target)
		case status.Failure != nil:
			return "", exit.No.Errorf("the rollback of %s to revision %d failed: %s", addon.Name, target, status.Failure.Message)
		case status.Phase != string(progress.Complete):
			return "", nil
		case status.Revision == before:
			return fmt.Sprintf("%s is already rolled back to revision %d, so nothing was changed.", addon.Name, target), nil
		default:
			return fmt.Sprintf("Rolled %[1]s back to revision %[2]d, as revision %[3]d. "+
				"It stays rolled back until you change what was undone, or run `addonctl retry %[1]s`.",
				addon.Name, target, status.Revision), nil
		}
	}
	// Two people on call may ask at once, and the later annotation replaces the earlier.
	r.sameAs = func(value string) bool { return strings.HasSuffix(value, fmt.Sprintf("/%d", target)) }
	return r
}
