// Package kubeevents turns the few events that a person should see into Kubernetes Events.
// An ordinary install, upgrade or restart has none.
package kubeevents

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/excerpt"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// maxMessage is the most that the events.k8s.io API allows. History has the whole message.
const maxMessage = 1024

var severities = map[store.Type]string{
	store.Adopted:      corev1.EventTypeNormal,
	store.Repaired:     corev1.EventTypeNormal,
	store.Contested:    corev1.EventTypeWarning,
	store.CheckFailed:  corev1.EventTypeWarning,
	store.Failed:       corev1.EventTypeWarning,
	store.RepairFailed: corev1.EventTypeWarning,
	store.RolledBack:   corev1.EventTypeWarning,
	store.Stalled:      corev1.EventTypeWarning,
	store.Unavailable:  corev1.EventTypeWarning,
	store.Unhealthy:    corev1.EventTypeWarning,
}

// Sender sends Events in the background. It drops them rather than block its caller.
type Sender struct {
	recorder  record.EventRecorder
	stopped   <-chan struct{}
	namespace string
}

// Start returns a Sender that works until ctx ends. namespace is the operator's.
func Start(ctx context.Context, client core.EventsGetter, namespace string) *Sender {
	// The default rate limit is one for each Addon, so a run of repairs could crowd out the fight that ends it.
	perReason := func(e *corev1.Event) string { return e.InvolvedObject.Name + "/" + e.Reason }
	broadcaster := record.NewBroadcaster(record.WithContext(ctx),
		record.WithCorrelatorOptions(record.CorrelatorOptions{SpamKeyFunc: perReason}))
	broadcaster.StartRecordingToSink(&core.EventSinkImpl{Interface: client.Events("")})
	recorder := broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: "ballast"})
	return &Sender{recorder: recorder, stopped: ctx.Done(), namespace: namespace}
}

// Observe sends an Event if e deserves one. uid gives an Addon's UID, by which kubectl describe finds its Events.
func (s *Sender) Observe(e store.Event, uid func(addon string) string) {
	severity, ok := severities[e.Type]
	if !ok {
		return
	}
	addon := &corev1.ObjectReference{
		APIVersion: v1.GroupVersion.String(), Kind: "Addon", Name: e.Addon, UID: types.UID(uid(e.Addon)),
	}
	s.send(addon, severity, string(e.Type), problem.Legible(strings.TrimSpace(e.Message+" "+e.Cause)))
}

// LogHealth announces, in the operator's namespace, that the log has a problem or, given "", is well again.
func (s *Sender) LogHealth(cause string) {
	namespace := &corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Namespace: s.namespace, Name: s.namespace}
	if cause == "" {
		s.send(namespace, corev1.EventTypeNormal, "LogRecovered", "History is being written to disk again.")
		return
	}
	s.send(namespace, corev1.EventTypeWarning, "LogDegraded", "Addons are still managed, but history is not being written to disk: "+cause)
}

func (s *Sender) send(about *corev1.ObjectReference, severity, reason, message string) {
	select {
	case <-s.stopped: // the recorder would log that it dropped the Event
	default:
		s.recorder.Event(about, severity, reason, excerpt.Of(message, maxMessage))
	}
}
