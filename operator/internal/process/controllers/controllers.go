// Package controllers has the settings of controller-runtime that the operator's small controllers share: the bootstrap, the
// notifiers and the legacy bridge. They run on through an outage of the API server, and are silent while nothing changes.
package controllers

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// firstRetry is the delay after a request's first failure. It doubles with each further one.
const firstRetry = 200 * time.Millisecond

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Options describe a controller.
type Options struct {
	// Name is its label in the metrics.
	Name       string
	Reconciler reconcile.Func
	Sources    []source.Source
	// Workers is 1 if it is left out.
	Workers int
	// LongestRetry bounds the backoff of a request that keeps failing.
	LongestRetry time.Duration
	Logger       logr.Logger
	// Failure is the message with which the reconciler's errors are logged.
	Failure string
}

// New makes a controller that no manager knows of, so that it can end with a term.
func New(o Options) (controller.Controller, error) {
	c, err := controller.NewTypedUnmanaged(o.Name, controller.Options{
		Reconciler:              &errorLogger{Options: o},
		MaxConcurrentReconciles: o.Workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, o.LongestRetry),
		Logger:                  LibraryLogger(o.Logger),
		// Each term uses the name again.
		SkipNameValidation: new(true),
		// The library would report a recovered panic only to LibraryLogger.
		RecoverPanic: new(false),
	})
	if err != nil {
		return nil, fmt.Errorf("making the controller %s: %w", o.Name, err)
	}
	for _, source := range o.Sources {
		if err := c.Watch(source); err != nil {
			return nil, fmt.Errorf("making the controller %s: %w", o.Name, err)
		}
	}
	return c, nil
}

// Run makes a controller, and runs it until ctx ends.
func Run(ctx context.Context, o Options) error {
	c, err := New(o)
	if err != nil {
		return err
	}
	return c.Start(ctx)
}

// LibraryLogger returns the logger for controller-runtime itself, which prints only at the debug level. The library tells of each
// worker that starts or stops, and of every failed try in an outage.
func LibraryLogger(logger logr.Logger) logr.Logger {
	if logger.V(1).Enabled() {
		return logger.V(1)
	}
	return logr.New(log.NullLogSink{})
}

// errorLogger logs a request's error when it differs from the one before, so that a long outage costs one line.
type errorLogger struct {
	Options

	// logged has the last message of each request that is failing.
	logged sync.Map
}

func (l *errorLogger) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	result, err := l.Reconciler(logr.NewContext(ctx, l.Logger), request)
	if err == nil || ctx.Err() != nil {
		l.logged.Delete(request)
		return result, nil
	}
	last, _ := l.logged.Swap(request, err.Error())
	if last != err.Error() && !apierrors.IsConflict(err) {
		l.Logger.Error(err, l.Failure+"; trying again until this works")
	}
	return result, err
}
