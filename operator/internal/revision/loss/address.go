package loss

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

const dnsPort = 53

func hasAddress(id object.ID) bool {
	ingress := id.Group == "networking.k8s.io" && id.Kind == "Ingress"
	gateway := id.Group == "gateway.networking.k8s.io" && id.Kind == "Gateway"
	return id.Is("Service") || ingress || gateway
}

func dnsPorts(service object.Manifest) []any {
	ports := field.At[[]any](service.Tree(), "spec", "ports")
	return slices.DeleteFunc(ports, func(port any) bool { return field.At[int64](port, "port") != dnsPort })
}

// ServesDNS reports whether an object is a Service for DNS. Kubelets know such a Service by its IP address, so no other can stand in for it.
func ServesDNS(m object.Manifest) bool { return m.Is("Service") && len(dnsPorts(m)) > 0 }

// BehindService reports whether a Service sends traffic to the workload's pods. For DNS, only its DNS ports count.
func (w Workload) BehindService(service object.Manifest) bool {
	if !service.Is("Service") || service.Namespace != w.Namespace {
		return false
	}
	tree := service.Tree()
	selector := field.Labels(tree, "spec", "selector")
	if len(selector) == 0 || !selector.AsSelector().Matches(field.Labels(w.Template, "metadata", "labels")) {
		return false
	}
	ports := field.At[[]any](tree, "spec", "ports")
	if ServesDNS(service) {
		ports = dnsPorts(service)
	}
	return len(ports) == 0 || slices.ContainsFunc(ports, w.hasTarget)
}

// hasTarget reports whether the pods have the target of a Service's port. Any number will do, but a name must be declared.
func (w Workload) hasTarget(port any) bool {
	name := field.At[string](port, "targetPort")
	spec := field.At[field.Tree](w.Template, "spec")
	containers := slices.Concat(field.At[[]any](spec, "containers"), field.At[[]any](spec, "initContainers"))
	return name == "" || slices.ContainsFunc(containers, func(container any) bool {
		return slices.ContainsFunc(field.At[[]any](container, "ports"), func(own any) bool { return field.At[string](own, "name") == name })
	})
}

// cutsOff reports whether deleting an address stops DNS, or leaves a workload with none of the Services that it has now.
func (p Prune) cutsOff(deleted object.Manifest, workloads []Workload) bool {
	return ServesDNS(deleted) || slices.ContainsFunc(workloads, func(w Workload) bool {
		stillServes := func(live object.Manifest) bool { return !p.deletes(live.ObjectRef) && w.BehindService(live) }
		return w.BehindService(deleted) && !slices.ContainsFunc(p.Live, stillServes)
	})
}
