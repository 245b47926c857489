// Package bridge lets the old operator's agent.pf9.io Addons drive Ballast's, once that operator has stopped.
// A pass decides on fresh reads, since a stale one could uninstall DNS.
//
// The controller that says when to make a pass is in a package of its own. addonctl migrate shares this one, and does not link
// controller-runtime, which takes time to initialise.
package bridge

import (
	"context"

	"github.com/go-logr/logr"

	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// Bridge serves legacy Addons, in one pass at a time.
type Bridge struct {
	*Cluster

	events *eventlog.Log
	log    logr.Logger
	// held is why the last pass did nothing, so that it is logged once.
	held string
}

// New returns a bridge that records its decisions in a log.
func New(cluster *Cluster, events *eventlog.Log, logger logr.Logger) *Bridge {
	return &Bridge{Cluster: cluster, events: events, log: logger}
}

// Serve makes a pass, unless the old operator was at work when it was last seen. That writes all the time, and each write would cost
// a round of reads.
func (b *Bridge) Serve(ctx context.Context, lastSeen legacy.Operator) error {
	if activity := lastSeen.Activity(); activity != "" {
		b.hold(activity)
		return nil
	}
	return b.pass(ctx)
}

func (b *Bridge) hold(reason string) {
	if b.held == "" {
		b.log.Info("Leaving the legacy Addons to the old operator", "reason", reason)
	}
	b.held = reason
}

// record logs a decision about a Ballast Addon, or with no name about none.
func (b *Bridge) record(addon, message, cause string) {
	b.events.Append(store.Event{Addon: addon, Type: store.Bridged, Message: message, Cause: cause})
}
