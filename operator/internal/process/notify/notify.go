// Package notify posts events to the receivers that Secrets in the operator's namespace name: in order, and at least once unless
// the receiver refuses one for good. Each follows the log on its own, so a slow one holds up neither another nor any decision.
package notify

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/process/controllers"
	"ballast.sh/ballast/store"
)

const (
	// These say how many receivers can be slow before another has to wait.
	deliveryWorkers, testWorkers = 32, 8
	longestRetry                 = 30 * time.Second
)

// Options configure Run.
type Options struct {
	Config    *rest.Config
	Namespace string
	Log       store.Reader
	Logger    logr.Logger
	// Cluster is the cluster's name, if it has been given one.
	Cluster string
	// Failing and Dropped have a series for each notifier.
	Failing *prometheus.GaugeVec
	Dropped *prometheus.CounterVec
}

// Run serves the notifiers until ctx ends. One controller delivers events. Another sends test messages, which so overtake any event
// that waits.
func Run(ctx context.Context, o Options) error {
	both, ctx := errgroup.WithContext(ctx)
	c, err := controllers.NewClient(o.Config)
	if err != nil {
		return err
	}
	watch, err := controllers.StartWatch(ctx, o.Config,
		controllers.Selection{Object: &corev1.Secret{}, Namespace: o.Namespace, Labels: names.NotifierLabel + "=true"})
	if err != nil {
		return err
	}
	cluster := &clusterName{configured: o.Cluster, server: c, host: o.Config.Host}
	shared := clients{cache: watch, server: c, receivers: newClient(c), cluster: cluster}
	defer shared.receivers.CloseIdleConnections()
	defer o.Failing.Reset()

	changes := &source.Informer{Informer: watch.Informer, Handler: &handler.EnqueueRequestForObject{}}
	delivery := &delivery{Options: o, clients: shared, notifiers: map[string]*notifier{}}
	both.Go(func() error {
		return controllers.Run(ctx, controllers.Options{
			Name: "notifier", Reconciler: delivery.reconcile, Sources: []source.Source{changes, source.Func(delivery.useQueue)},
			Workers: deliveryWorkers, LongestRetry: longestRetry, Logger: o.Logger, Failure: "Cannot deliver a notification",
		})
	})
	tester := &tester{clients: shared}
	both.Go(func() error {
		return controllers.Run(ctx, controllers.Options{
			Name: "notifier-test", Reconciler: tester.reconcile, Sources: []source.Source{changes},
			Workers: testWorkers, LongestRetry: longestRetry, Logger: o.Logger, Failure: "Cannot save the result of a notifier's test",
		})
	})
	return both.Wait()
}

// clients are what both controllers use.
type clients struct {
	// cache has the Secrets, so that a notification needs no API server.
	cache     client.Reader
	server    client.Client
	receivers *http.Client
	cluster   *clusterName
}

// secret returns a notifier's Secret, or nil if it has gone or has lost its label.
func (c clients) secret(ctx context.Context, request reconcile.Request) (*corev1.Secret, error) {
	var secret corev1.Secret
	err := c.cache.Get(ctx, request.NamespacedName, &secret)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading notifier %s: %w", request.Name, err)
	}
	return &secret, nil
}

func (c clients) annotate(ctx context.Context, secret *corev1.Secret, key, value string) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	patch := field.JSON(field.Tree{"metadata": field.Tree{"uid": secret.UID, "annotations": field.Tree{key: value}}})
	// The client writes its answer into the object that it is given.
	return c.server.Patch(ctx, secret.DeepCopy(), client.RawPatch(types.MergePatchType, patch), client.FieldOwner(field.Manager))
}
