// Package controller runs the legacy bridge. Its watches only say when to make a pass, which then reads everything afresh.
package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/legacy/bridge"
	"ballast.sh/ballast/operator/internal/process/controllers"
	"ballast.sh/ballast/store/eventlog"
)

// Options configure Run.
type Options struct {
	Config *rest.Config
	// Namespace is the operator's.
	Namespace string
	Log       *eventlog.Log
	Logger    logr.Logger
}

// reconciler has one request, which stands for all legacy Addons.
type reconciler struct {
	Options

	bridge     *bridge.Bridge
	controller controller.Controller
	crd        client.Reader
	// watches is set only while the legacy CRD is served.
	watches *legacyWatches
}

// Run serves legacy Addons until ctx ends. In a cluster without their CRD it holds one watch, and sends nothing else.
func Run(ctx context.Context, o Options) error {
	cluster, err := bridge.Connect(o.Config, o.Namespace)
	if err != nil {
		return fmt.Errorf("making the legacy bridge's clients: %w", err)
	}
	logger := o.Logger.WithName("bridge")
	r := &reconciler{Options: o, bridge: bridge.New(cluster, o.Log, logger)}
	r.controller, err = controllers.New(controllers.Options{
		Name: "legacy-bridge", Reconciler: r.reconcile, LongestRetry: time.Minute, Logger: logger, Failure: "Cannot serve the legacy Addons",
	})
	if err != nil {
		return err
	}
	r.crd, err = r.watch(ctx, controllers.Selection{Object: &apiextensionsv1.CustomResourceDefinition{}, Name: legacy.CRDName})
	if err != nil {
		return err
	}
	return r.controller.Start(ctx)
}

func (r *reconciler) reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	served, err := r.isCRDServed(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !served {
		r.stopLegacyWatches()
		return reconcile.Result{}, nil
	}
	if err := r.startLegacyWatches(ctx); err != nil {
		return reconcile.Result{}, err
	}
	operator, err := r.oldOperator(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.bridge.Serve(ctx, operator)
}

func (r *reconciler) isCRDServed(ctx context.Context) (bool, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := r.crd.Get(ctx, client.ObjectKey{Name: legacy.CRDName}, &crd); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	established := apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established)
	return established && apihelpers.HasServedCRDVersion(&crd, legacy.GroupVersion.Version), nil
}

// oldOperator returns the old operator as it was last seen.
func (r *reconciler) oldOperator(ctx context.Context) (legacy.Operator, error) {
	var pods corev1.PodList
	if err := r.watches.pods.List(ctx, &pods); err != nil {
		return legacy.Operator{}, fmt.Errorf("listing the old operator's pods: %w", err)
	}
	var deployments appsv1.DeploymentList
	if err := r.watches.deployment.List(ctx, &deployments); err != nil {
		return legacy.Operator{}, fmt.Errorf("reading the old operator's Deployment: %w", err)
	}
	operator := legacy.Operator{Pods: pods.Items}
	if len(deployments.Items) > 0 {
		operator.Deployment = &deployments.Items[0]
	}
	return operator, nil
}
