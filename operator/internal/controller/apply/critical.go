package apply

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/critical"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// callers are the kinds through which the API server calls pods. Some programs register their own, so the render does not show them all.
var callers = []object.ID{
	object.Named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", ""),
	object.Named("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", ""),
	object.Named("apiregistration.k8s.io/v1", "APIService", "", ""),
}

// WhyCritical says why an upgrade can harm more than its own pods. It returns nothing for any other revision.
// What it needs of the cluster comes from small watches, which the first upgrade starts.
func (r *Review) WhyCritical(ctx context.Context) (reasons []string, err error) {
	if r.Revision.LastHealthy == nil {
		return nil, nil
	}
	add := func(reason string) {
		if reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	for _, step := range r.Steps {
		if critical.IsClusterWide(step.Manifest.ID) {
			add(critical.OfObject(r.beforeAndAfter(ctx, step)))
		}
	}
	changes := r.changesTo(ctx, func(step plan.Step) bool { return step.Manifest.IsWorkload() })
	for _, dropped := range r.dropped(ctx, func(id object.ID) bool { return id.IsWorkload() || critical.IsClusterWide(id) }) {
		add(critical.OfObject(dropped))
		if dropped.IsWorkload() {
			changes = append(changes, trial.Change{Workload: dropped})
		}
	}
	for _, change := range changes {
		if !critical.Touches(change) {
			continue
		}
		fronts, unread := r.fronts(ctx, change)
		add(critical.OfWorkload(change, fronts))
		if unread != nil {
			err = unread
		}
	}
	if reasons != nil {
		return reasons, nil // One reason is enough, whatever else could not be read.
	}
	return nil, err
}

// caller is what is kept of a webhook configuration or an APIService.
type caller struct {
	name     string
	services []object.ID
}

func callerOf(tree *field.Tree) *caller {
	services := critical.Backends(*tree)
	if services == nil {
		return nil
	}
	return &caller{name: field.At[string](*tree, "metadata", "name"), services: services}
}

// service is what is kept of one.
type service struct {
	name  string
	front critical.Front
}

func serviceOf(s *corev1.Service) *service {
	kept := &service{name: s.Name, front: critical.Front{Namespace: s.Namespace, Selector: s.Spec.Selector}}
	if check.IsClusterDNS(s) {
		kept.front.Of = "cluster DNS"
	}
	return kept
}

// fronts lists the Services in a workload's namespace that the cluster relies on.
func (r *Review) fronts(ctx context.Context, change trial.Change) (fronts []critical.Front, err error) {
	namespace := change.Workload.Namespace
	calledFor := map[string]string{}
	for _, kind := range callers {
		all, current := cache.List(ctx, r.session.Cache, cache.Forever, kube.Selection{Kind: kind}, callerOf)
		if !current {
			err = problem.ReadFailed("cannot tell whether the upgrade is critical, since no %s can be read", kind.Kind)
		}
		for _, c := range all {
			for _, id := range c.services {
				if id.Namespace == namespace {
					calledFor[id.Name] = kind.Kind + " " + c.name
				}
			}
		}
	}
	var services []*service
	for _, o := range change.Objects {
		if o.Is("Service") && o.Namespace == namespace && o.Live != nil {
			services = append(services, serviceOf(new(check.DecodeService(field.JSON(o.Live)))))
		}
	}
	if len(calledFor) > 0 || namespace == metav1.NamespaceSystem {
		others, current := cache.List(ctx, r.session.Cache, cache.Forever, kube.Selection{Kind: object.Core("Service", namespace, "")}, serviceOf)
		if !current {
			err = problem.ReadFailed("cannot tell whether the upgrade is critical, since the Services in %s cannot be read", namespace)
		}
		services = append(services, others...)
	}
	for _, service := range services {
		front := service.front
		if of := calledFor[service.name]; of != "" {
			front.Of = of
		}
		if front.Of != "" {
			fronts = append(fronts, front)
		}
	}
	return fronts, err
}
