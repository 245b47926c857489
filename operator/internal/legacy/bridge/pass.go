package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/store"
)

// pass reconciles every legacy Addon by one step. The watch events from its writes trigger the next pass.
func (b *Bridge) pass(ctx context.Context) error {
	w, err := b.Read(ctx)
	if errors.Is(err, ErrNoCRD) {
		return nil
	}
	if err != nil {
		return err
	}
	if w.Leaving && w.Operator.Activity() == "" {
		return b.releaseDeleted(ctx, w.Legacy, "its CRD or namespace is being deleted")
	}
	if reason := w.Operator.Hold(); reason != "" {
		b.hold(reason)
		return nil
	}
	b.held = ""
	var errs []error
	for _, link := range w.Links {
		if link.Driver.Deleting() {
			errs = append(errs, b.uninstall(ctx, w, link))
		} else {
			errs = append(errs, b.drive(ctx, w, link))
		}
	}
	for _, stray := range w.Strays {
		if stray.Addon.Deleting() {
			errs = append(errs, b.releaseDeleted(ctx, []legacy.Addon{stray.Addon}, stray.Reason.Error()))
		} else {
			errs = append(errs, b.report(ctx, stray.Addon, stray.Status()))
		}
	}
	return errors.Join(errs...)
}

func (b *Bridge) drive(ctx context.Context, w *World, link legacy.Link) error {
	if link.Addon != nil && link.Addon.DeletionTimestamp != nil {
		return nil // it is made again once it has gone
	}
	plan, err := b.Plan(ctx, w, link)
	if err != nil {
		return err
	}
	if plan.Postponed {
		return b.report(ctx, link.Driver, link.Postponed())
	}
	var errs []error
	for _, a := range link.Members() {
		if !a.Deleting() {
			errs = append(errs, b.setFinalizer(ctx, a, true))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if plan.Writes {
		err = b.write(ctx, w, link, plan.Desired)
		if !refused(err) {
			return err
		}
		plan.Fault = err
	}
	if plan.Unwatched {
		err = plan.Fault
	}
	return errors.Join(err, b.reportLink(ctx, w, link, plan.Fault))
}

// refused reports whether the API server has rejected an Addon because of its content, which comes from a user's type or params.
func refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// write puts the Secret first, so that the Addon never lacks it.
func (b *Bridge) write(ctx context.Context, w *World, link legacy.Link, desired legacy.Desired) (err error) {
	if err := b.writeSecret(ctx, link.Name, w.Secret(link.Name), desired.Secret); err != nil {
		return fmt.Errorf("writing Secret %s: %w", legacy.SecretName(link.Name), err)
	}
	switch {
	case link.Addon == nil:
		_, err = b.addons.Create(ctx, desired.Addon, metav1.CreateOptions{FieldManager: Manager})
	case link.Differs(desired):
		_, err = b.addons.Update(ctx, desired.Addon, metav1.UpdateOptions{FieldManager: Manager})
	}
	if err != nil {
		return fmt.Errorf("writing the Ballast Addon %s: %w", link.Name, err)
	}
	cause := ""
	if len(desired.Changed) > 0 {
		cause = "It changes " + strings.Join(desired.Changed, ", ") + "."
	}
	event := store.Event{Addon: link.Name, Type: store.Bridged, Message: "Passed on legacy Addon " + link.Driver.Name + ".", Cause: cause}
	if old := w.Operator.Deployment; link.Addon == nil && old != nil {
		event.Author = author.OfCommand(old.Annotations)
	}
	b.events.Append(event)
	return nil
}

func (b *Bridge) writeSecret(ctx context.Context, addon string, secret *corev1.Secret, values []byte) error {
	switch {
	case string(values) == string(valuesIn(secret)):
		return nil
	case secret == nil:
		labels := map[string]string{legacy.DrivenLabel: "true"}
		_, err := b.core.Secrets(b.namespace).Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: b.namespace, Name: legacy.SecretName(addon), Labels: labels},
			Data:       map[string][]byte{legacy.SecretKey: values},
		}, metav1.CreateOptions{FieldManager: Manager})
		return err
	}
	secret.Data = map[string][]byte{legacy.SecretKey: values}
	_, err := b.core.Secrets(b.namespace).Update(ctx, secret, metav1.UpdateOptions{FieldManager: Manager})
	return err
}

func (b *Bridge) reportLink(ctx context.Context, w *World, link legacy.Link, fault error) error {
	version := w.SecretVersion(link.Name)
	progress, _ := legacy.ProgressOf(link.Addon, version)
	installed := progress == legacy.Ready || progress == legacy.Unhealthy
	var errs []error
	for _, a := range link.Members() {
		if a.Deleting() && fault == nil && installed {
			errs = append(errs, b.setFinalizer(ctx, a, false))
		} else {
			errs = append(errs, b.report(ctx, a, link.Status(a, version, fault)))
		}
	}
	return errors.Join(errs...)
}

func (b *Bridge) report(ctx context.Context, a legacy.Addon, status legacy.Status) error {
	if status == a.Status {
		return nil
	}
	if err := b.SetStatus(ctx, a, status); err != nil {
		return err
	}
	b.log.Info("Reported on a legacy Addon", "legacy", a.Name, "phase", status.Phase, "healthy", status.Healthy, "message", status.Message)
	return nil
}

// uninstall follows the deletion of one legacy Addon. Until now its Ballast Addon has kept the policy Orphan.
func (b *Bridge) uninstall(ctx context.Context, w *World, link legacy.Link) error {
	switch addon := link.Addon; {
	case w.Upgrading && link.WaitsForUpgrade():
		return b.report(ctx, link.Driver, link.Postponed())
	case addon == nil:
		if err := b.DeleteSecret(ctx, w.Secret(link.Name)); err != nil {
			return err
		}
		return b.setFinalizer(ctx, link.Driver, false)
	case !link.Drives():
		return b.releaseDeleted(ctx, []legacy.Addon{link.Driver}, "it never drove the Ballast Addon "+link.Name)
	case addon.DeletionTimestamp != nil:
		return b.report(ctx, link.Driver, link.Status(link.Driver, "", nil))
	}
	if err := b.DeleteAddon(ctx, link.Addon, v1.DeletionDelete); err != nil {
		return err
	}
	b.record(link.Name, "Deleted the Addon, with deletionPolicy Delete.", "Legacy Addon "+link.Driver.Name+" was deleted.")
	return nil
}

// releaseDeleted removes the finalizer from the legacy Addons that are being deleted, and uninstalls nothing.
func (b *Bridge) releaseDeleted(ctx context.Context, addons []legacy.Addon, reason string) error {
	var errs []error
	for _, a := range addons {
		if a.Deleting() && slices.Contains(a.Finalizers, legacy.Finalizer) {
			b.record("", "Let legacy Addon "+a.Name+" go without uninstalling it.", reason)
			errs = append(errs, b.setFinalizer(ctx, a, false))
		}
	}
	return errors.Join(errs...)
}
