package controller

import (
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

// addonLog is one Addon's part of the log, for one reconcile.
type addonLog struct {
	log       Log
	name, uid string
	// used is set once anything has been appended. synced is set while all is known to be on disk, that of earlier reconciles too.
	used, synced bool
	// unconfirmed is set if an earlier reconcile left writes whose outcomes are not known.
	unconfirmed bool
	// withCandidates adds to a Contested event what no pure decision can know: the workloads behind its managers.
	withCandidates func(store.Event) store.Event
}

func openLog(log Log, addon *v1.Addon) *addonLog {
	l := &addonLog{log: log, name: addon.Name, uid: string(addon.UID)}
	if earlier := l.State(); earlier.UID != "" && earlier.UID != l.uid {
		log.Append(rollout.Deletion(l.name, earlier))
	}
	l.unconfirmed = !l.State().Unconfirmed.IsZero()
	return l
}

func (l *addonLog) State() store.State { return l.log.State(l.name) }

// Append files events under the addon and its newest revision.
func (l *addonLog) Append(events ...store.Event) {
	for _, event := range events {
		if event.Type == store.Contested {
			event = l.withCandidates(event)
		}
		state := l.State()
		event.Addon = l.name
		event.Revision = state.Progress.Revision
		if change := event.Memo.Rollout.Event; change != nil {
			event.Revision = state.Progress.Apply(change).Revision
		}
		if state.UID != l.uid {
			event.Memo.UID = l.uid
		}
		l.log.Append(event)
		l.used = true
		l.synced = false
	}
}

// Sync ignores the log's troubles, which it reports itself: repair must not need it.
func (l *addonLog) Sync(ctx context.Context) {
	if !l.synced {
		_ = l.log.Sync(ctx)
		l.synced = true
	}
}

// confirm logs that every intended write has its outcome, or else a Gap. While writes go unanswered, that Gap
// is put off, so that one covers them all.
func (l *addonLog) confirm(unanswered bool) {
	switch since := l.State().Unconfirmed; {
	case since.IsZero() || unanswered:
	case l.unconfirmed:
		l.Append(store.Event{
			Type: store.Gap, Message: "A write may be missing from history.", Memo: store.Memo{Since: since, Unconfirmed: true},
			Cause: "The operator stopped, or the API server gave no clear answer, between a write and its record.",
		})
	default:
		l.Append(store.Event{Type: store.Confirmed, Message: "Each of those writes has its outcome here."})
	}
}
