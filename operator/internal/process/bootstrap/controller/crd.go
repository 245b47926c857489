// Package controller has the controllers that make what the operator needs in order to run: its namespace, the history token and
// the Addon CRD. They read first, and write only what is missing or older than their own.
package controller

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/internal/process/bootstrap"
	"ballast.sh/ballast/operator/internal/process/controllers"
)

// longestRetry is short, because no addon is managed until the bootstrap has succeeded.
const longestRetry = 5 * time.Second

// ServeCRD creates or upgrades the Addon CRD. It runs until the API server serves that, or ctx ends.
func ServeCRD(ctx context.Context, config *rest.Config, logger logr.Logger) error {
	ctx, served := context.WithCancel(ctx)
	defer served()
	once := source.Func(func(_ context.Context, queue controllers.Queue) error {
		queue.Add(reconcile.Request{})
		return nil
	})
	ensure := func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		outcome, err := bootstrap.EnsureCRD(ctx, config, charts.CRD())
		if err != nil {
			return reconcile.Result{}, err
		}
		switch outcome {
		case bootstrap.Created, bootstrap.Upgraded:
			logger.Info("The Addon CRD was " + string(outcome))
		case bootstrap.Newer:
			logger.Info("The Addon CRD is newer than this build; its newer fields are kept, and have no effect")
		}
		served()
		return reconcile.Result{}, nil
	}
	return controllers.Run(ctx, controllers.Options{
		Name: "addon-crd", Reconciler: ensure, Sources: []source.Source{once}, LongestRetry: longestRetry,
		Logger: logger, Failure: "Cannot set up the Addon CRD",
	})
}
