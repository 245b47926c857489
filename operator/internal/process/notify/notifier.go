package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/store"
)

// positionAnnotation holds a notifier's position, as JSON.
const positionAnnotation = "ballast.sh/delivered"

// notifier follows the log for one version of a Secret's settings.
type notifier struct {
	settings

	secret *corev1.Secret
	// invalid says what is wrong with the settings.
	invalid error
	// began is when these settings came into use.
	began    time.Time
	position position
	// notBefore is from the receiver's last Retry-After.
	notBefore time.Time
	// unsent has the events that have been read from the log and not yet dealt with. query reads those after them.
	unsent      []store.Event
	query       store.Query
	stopWaiting context.CancelFunc
}

// newNotifier resumes from the position of earlier, the notifier of the same Secret's former settings, or else from the annotation.
func newNotifier(secret *corev1.Secret, earlier *notifier) *notifier {
	n := &notifier{secret: secret, began: time.Now(), stopWaiting: func() {}}
	if earlier != nil && earlier.secret.UID == secret.UID {
		n.position = earlier.position
	} else if json.Unmarshal([]byte(secret.Annotations[positionAnnotation]), &n.position) != nil {
		n.position = position{}
	}
	n.settings, n.invalid = parseSettings(secret.Data)
	if n.invalid != nil {
		return n
	}
	n.query = store.Query{After: n.position.After, Types: n.queried()}
	if n.query.After.LogID == "" {
		n.query.Since = secret.CreationTimestamp.Time // A new notifier sends no older events.
	}
	if n.position.Types == nil {
		n.position.Types = n.query.Types
	}
	return n
}

func (n *notifier) serves(secret *corev1.Secret) bool {
	return n.secret.UID == secret.UID && maps.EqualFunc(n.secret.Data, secret.Data, bytes.Equal)
}

// readLog reads the next page of events, unless some are still unsent.
func (n *notifier) readLog(ctx context.Context, log store.Reader) error {
	if len(n.unsent) > 0 {
		return nil
	}
	page, err := log.Query(ctx, n.query)
	if err != nil {
		return fmt.Errorf("reading the log: %w", err)
	}
	n.unsent = page.Items
	n.query.After = page.Next
	return nil
}

// consider returns the position after an event, and what to send for it, if anything.
func (n *notifier) consider(e store.Event) (position, *notification) {
	p := n.position
	if e.LogID == p.After.LogID && e.Seq <= p.After.Seq {
		return p, nil // A log that lacks the last event that was sent goes on from its time.
	}
	if !e.Time.Before(n.began) {
		p.Types = n.query.Types
	}
	if !slices.Contains(p.Types, e.Type) {
		return p, nil
	}
	return n.next(p, e)
}

// advance moves past the first unsent event.
func (n *notifier) advance(to position) {
	n.position = to
	n.unsent = n.unsent[1:]
}

// whenThereIsMore calls wake once there is an event to deal with, or the log cannot be read. It does not block.
func (n *notifier) whenThereIsMore(ctx context.Context, log store.Reader, wake func()) {
	if len(n.unsent) > 0 {
		wake()
		return
	}
	ctx, n.stopWaiting = context.WithCancel(ctx)
	query := n.query
	query.Wait = true
	go func() {
		for ctx.Err() == nil {
			page, err := log.Query(ctx, query)
			if ctx.Err() != nil {
				return
			}
			if err != nil || len(page.Items) > 0 {
				wake()
				return
			}
			query.After = page.Next
		}
	}()
}
