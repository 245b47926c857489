package trial

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// TrafficKinds are the kinds that say where the pods of a namespace get traffic from. A cluster need not serve them all.
func TrafficKinds(namespace string) []object.ID {
	return []object.ID{
		object.Core("Service", namespace, ""),
		object.Named("networking.k8s.io/v1", "Ingress", namespace, ""),
		object.Named("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", namespace, ""),
		object.Named("eks.amazonaws.com/v1", "TargetGroupBinding", namespace, ""),
	}
}

// servesUnreadyPods reports whether a Service may send traffic to a pod whose readiness gate is shut. The AWS Load Balancer Controller
// registers each pod whose containers are ready, and GKE's NEG controller each that has an address, since they open gates of their own
// only once the load balancer finds the pod healthy.
func (c Change) servesUnreadyPods(service Object) bool {
	annotations := field.Labels(service.Live, "metadata", "annotations")
	switch {
	case field.At[bool](service.Live, "spec", "publishNotReadyAddresses"):
		return true
	case field.At[string](service.Live, "spec", "type") == "LoadBalancer":
		return true
	case annotations.Has("cloud.google.com/neg"), annotations.Has("cloud.google.com/neg-status"):
		return true
	}
	return slices.ContainsFunc(c.Objects, func(o Object) bool { return slices.Contains(backendsOf(o), service.Name) })
}

// backendsOf names the Services behind a TargetGroupBinding or an Ingress.
func backendsOf(o Object) (services []string) {
	spec := field.At[field.Tree](o.Live, "spec")
	switch o.Kind {
	case "TargetGroupBinding":
		services = append(services, field.At[string](spec, "serviceRef", "name"))
	case "Ingress":
		services = append(services, field.At[string](spec, "defaultBackend", "service", "name"))
		for _, rule := range field.At[[]any](spec, "rules") {
			for _, path := range field.At[[]any](rule, "http", "paths") {
				services = append(services, field.At[string](path, "backend", "service", "name"))
			}
		}
	}
	return services
}
