package object

import (
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
)

// Addresses are cluster IPs and node ports, each of which only one Service can have.
type Addresses []string

// AddressesOf lists those that a Service has, or asks for.
func AddressesOf(service field.Tree) (all Addresses) {
	spec := field.At[field.Tree](service, "spec")
	values := append([]any{spec["clusterIP"], spec["healthCheckNodePort"]}, field.At[[]any](spec, "clusterIPs")...)
	for _, port := range field.At[[]any](spec, "ports") {
		values = append(values, field.At[any](port, "nodePort"))
	}
	for _, value := range values {
		if !leftOpen(value) && value != "None" {
			all = append(all, fmt.Sprint(value))
		}
	}
	return all
}

// leftOpen reports whether the value of an address leaves the choice to the server.
func leftOpen(value any) bool { return value == nil || value == "" || value == int64(0) }

// Overlap reports whether the two have an address in common.
func (a Addresses) Overlap(other Addresses) bool {
	return slices.ContainsFunc(a, func(address string) bool { return slices.Contains(other, address) })
}

// RemoveFrom takes the addresses out of a Service, which leaves them to the server. Its cluster IPs go together.
func (a Addresses) RemoveFrom(service field.Tree) {
	has := func(value any) bool { return slices.Contains(a, fmt.Sprint(value)) }
	spec := field.At[field.Tree](service, "spec")
	if has(spec["clusterIP"]) || slices.ContainsFunc(field.At[[]any](spec, "clusterIPs"), has) {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	field.RemoveWhere(spec, func(route field.Route, value any) bool {
		return slices.Contains([]string{"ports[].nodePort", "healthCheckNodePort"}, route.String()) && has(value)
	})
}

// OnlyAddresses reduces a Service to what RestoreAddresses reads.
func OnlyAddresses(service *Live) Manifest {
	spec := field.At[field.Tree](service.Tree(), "spec")
	kept := field.Tree{"clusterIPs": spec["clusterIPs"], "ports": spec["ports"], "healthCheckNodePort": spec["healthCheckNodePort"]}
	return Manifest{ID: service.ID}.With(field.Tree{"spec": kept})
}

// RestoreAddresses gives a new Service the addresses of a former one, wherever it needs one and leaves the choice to the server.
func RestoreAddresses(service, former field.Tree) {
	spec, was := field.At[field.Tree](service, "spec"), field.At[field.Tree](former, "spec")
	restore := func(to field.Tree, key string, value any) {
		if to != nil && leftOpen(to[key]) && !leftOpen(value) {
			to[key] = value
		}
	}
	kind := field.At[string](spec, "type")
	ips := field.At[[]any](was, "clusterIPs")
	if len(ips) > 0 && ips[0] != "None" && kind != "ExternalName" && leftOpen(spec["clusterIP"]) && spec["clusterIPs"] == nil {
		if policy := field.At[string](spec, "ipFamilyPolicy"); policy == "" || policy == "SingleStack" {
			ips = ips[:1]
		}
		restore(spec, "clusterIP", ips[0])
		restore(spec, "clusterIPs", ips)
	}
	if kind == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" {
		restore(spec, "healthCheckNodePort", was["healthCheckNodePort"])
	}
	if kind != "NodePort" && kind != "LoadBalancer" {
		return
	}
	nodePorts := map[string]any{}
	for _, port := range field.At[[]any](was, "ports") {
		nodePorts[field.At[string](port, "name")] = field.At[any](port, "nodePort")
	}
	for _, port := range field.At[[]any](spec, "ports") {
		restore(field.At[field.Tree](port), "nodePort", nodePorts[field.At[string](port, "name")])
	}
}
