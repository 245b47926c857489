package controller

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/legacy/bridge"
	"ballast.sh/ballast/operator/internal/process/controllers"
)

// debounce lets a burst of events share one pass.
const debounce = 100 * time.Millisecond

// requestPass turns every event into the one request.
var requestPass = handler.Funcs{
	CreateFunc: func(_ context.Context, _ event.CreateEvent, queue controllers.Queue) { enqueue(queue) },
	UpdateFunc: func(_ context.Context, _ event.UpdateEvent, queue controllers.Queue) { enqueue(queue) },
	DeleteFunc: func(_ context.Context, _ event.DeleteEvent, queue controllers.Queue) { enqueue(queue) },
}

func enqueue(queue controllers.Queue) { queue.AddAfter(reconcile.Request{}, debounce) }

// drivenAddons leaves out changes to the Ballast Addons that no legacy one drives. Their deletions count, since one of them may have held
// a name that a legacy Addon needs.
var drivenAddons = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return isDriven(e.Object) },
	UpdateFunc: func(e event.UpdateEvent) bool { return isDriven(e.ObjectOld) || isDriven(e.ObjectNew) },
}

func isDriven(addon client.Object) bool { return addon.GetLabels()[legacy.DrivenLabel] != "" }

// legacyWatches follow all that a pass reads. Only the old operator is read from them, so the others keep just the metadata.
type legacyWatches struct {
	deployment, pods client.Reader
	stop             context.CancelFunc
}

// watch has each change to a selection cause a pass, until ctx ends.
func (r *reconciler) watch(ctx context.Context, s controllers.Selection, only ...predicate.Predicate) (client.Reader, error) {
	watch, err := controllers.StartWatch(ctx, r.Config, s)
	if err != nil {
		return nil, err
	}
	return watch, r.controller.Watch(&source.Informer{Informer: watch.Informer, Handler: requestPass, Predicates: only})
}

// startLegacyWatches does nothing if they run already. A reconcile's context lasts as long as its controller.
func (r *reconciler) startLegacyWatches(ctx context.Context) error {
	if r.watches != nil {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	var failures error
	watch := func(s controllers.Selection, only ...predicate.Predicate) client.Reader {
		reader, err := r.watch(ctx, s, only...)
		failures = errors.Join(failures, err)
		return reader
	}
	r.watches = &legacyWatches{
		deployment: watch(controllers.Selection{Object: &appsv1.Deployment{}, Namespace: legacy.Namespace, Name: legacy.OperatorName}),
		pods:       watch(controllers.Selection{Object: &corev1.Pod{}, Namespace: legacy.Namespace}),
		stop:       stop,
	}
	secret, configMap := corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap")
	watch(controllers.Selection{Object: controllers.Metadata(legacy.GroupVersion.WithKind("Addon")), Namespace: legacy.Namespace})
	watch(controllers.Selection{Object: controllers.Metadata(secret), Namespace: legacy.Namespace, Name: legacy.ConfigName})
	watch(controllers.Selection{Object: controllers.Metadata(secret), Namespace: r.Namespace, Labels: legacy.DrivenLabel})
	watch(controllers.Selection{Object: controllers.Metadata(configMap), Namespace: r.Namespace, Name: legacy.TypesName})
	watch(controllers.Selection{Object: controllers.Metadata(configMap), Namespace: metav1.NamespaceDefault, Name: bridge.UpgradeName})
	watch(controllers.Selection{Object: controllers.Metadata(v1.GroupVersion.WithKind("Addon"))}, drivenAddons)
	if failures != nil {
		r.stopLegacyWatches()
	}
	return failures
}

func (r *reconciler) stopLegacyWatches() {
	if r.watches != nil {
		r.watches.stop()
		r.watches = nil
	}
}
