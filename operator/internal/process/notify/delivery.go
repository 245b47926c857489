package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/process/controllers"
)

// delivery is the reconciler that sends events. One reconcile sends at most one, so a change to the Secret applies to the next.
type delivery struct {
	Options
	clients

	queue controllers.Queue
	// mu guards the map. The queue gives each notifier to one worker at a time.
	mu        sync.Mutex
	notifiers map[string]*notifier
}

// useQueue is a source. Through its queue, a notifier asks to be reconciled when the log has more for it.
func (d *delivery) useQueue(_ context.Context, queue controllers.Queue) error {
	d.queue = queue
	return nil
}

func (d *delivery) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret, err := d.secret(ctx, request)
	if err != nil {
		return reconcile.Result{}, err
	}
	n := d.notifierFor(request.Name, secret)
	if n == nil || n.invalid != nil {
		return reconcile.Result{}, nil
	}
	if wait := time.Until(n.notBefore); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	if err := d.deliverNext(ctx, n); err != nil {
		d.Failing.WithLabelValues(request.Name).Set(1)
		return reconcile.Result{}, fmt.Errorf("notifier %s: %w", request.Name, err)
	}
	d.Failing.WithLabelValues(request.Name).Set(0)
	n.whenThereIsMore(ctx, d.Log, func() { d.queue.Add(request) })
	return reconcile.Result{}, nil
}

// notifierFor returns the notifier for a Secret's present settings, or nil if there is no Secret.
func (d *delivery) notifierFor(name string, secret *corev1.Secret) *notifier {
	d.mu.Lock()
	defer d.mu.Unlock()
	earlier := d.notifiers[name]
	if earlier != nil {
		earlier.stopWaiting()
	}
	if secret == nil {
		delete(d.notifiers, name)
		d.Failing.DeleteLabelValues(name)
		d.Dropped.DeleteLabelValues(name)
		return nil
	}
	if earlier != nil && earlier.serves(secret) {
		return earlier
	}
	n := newNotifier(secret, earlier)
	d.notifiers[name] = n
	d.Failing.WithLabelValues(name).Set(0)
	d.Dropped.WithLabelValues(name) // An alert sees an increase only in a series that was there before.
	if n.invalid != nil {
		d.Logger.Error(n.invalid, "A notifier is invalid, and sends nothing", "notifier", name)
		d.Failing.WithLabelValues(name).Set(1)
	}
	return n
}

// deliverNext passes over events until one calls for a notification, and sends that.
func (d *delivery) deliverNext(ctx context.Context, n *notifier) error {
	// The name is read before there is anything to send, since the API server may be away by then.
	cluster := d.cluster.get(ctx)
	if err := n.readLog(ctx, d.Log); err != nil {
		return err
	}
	for len(n.unsent) > 0 {
		next, message := n.consider(n.unsent[0])
		if message == nil {
			n.advance(next)
			continue
		}
		message.Cluster = cluster
		next, err := d.deliver(ctx, n, *message, next)
		if err != nil {
			return err
		}
		n.advance(next)
		// If the position is not saved, the next leader sends the event again. There is no retry, since an outage of the API
		// server would then block the notifications about it.
		_ = d.annotate(ctx, n.secret, positionAnnotation, string(field.JSON(next)))
		break
	}
	return nil
}

// deliver sends one notification, and returns the position to go on from. After an error, the notification is to be sent again.
func (d *delivery) deliver(ctx context.Context, n *notifier, message notification, next position) (position, error) {
	message.Dropped = n.position.Dropped
	err := n.send(ctx, d.receivers, message)
	if err == nil {
		next.Dropped = 0
		return next, nil
	}
	refused, answered := errors.AsType[refusal](err)
	if !answered || !refused.isFinal() {
		n.notBefore = refused.retryAt
		return position{}, err
	}
	d.Logger.Error(err, "Dropped a notification that its receiver refuses",
		"notifier", n.secret.Name, "addon", message.Addon, "type", message.Type, "seq", message.Seq)
	d.Dropped.WithLabelValues(n.secret.Name).Inc()
	return n.position.dropping(message, next), nil
}
