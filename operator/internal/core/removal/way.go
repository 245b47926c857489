package removal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// MayBeInTheWay reports whether an object is of a kind that can keep a revision which has dropped it from becoming healthy.
func MayBeInTheWay(id object.ID) bool { return IsAdmissionRule(id) || KeepsPods(id) }

// IsAdmissionRule reports whether an object has a say in which pods are admitted. One that is dropped is always in the way.
func IsAdmissionRule(id object.ID) bool {
	return id.IsWebhook() || id.Is("LimitRange") || id.Is("ResourceQuota")
}

// KeepsPods reports whether an object's pods go on holding their ports and volumes until it is deleted.
func KeepsPods(id object.ID) bool { return id.IsWorkload() || id.Is("Pod") }

// Refuses reports whether an admission rule is what the API server has named in refusing a pod, or in failing to ask about it.
func Refuses(rule *object.Live, message string) bool {
	switch {
	case rule.Is("LimitRange"):
		return strings.Contains(message, " usage per ")
	case rule.Is("ResourceQuota"):
		return strings.Contains(message, "failed quota: "+rule.Name+":")
	case strings.Contains(rule.Kind, "Policy"):
		return strings.Contains(message, "'"+rule.Name+"'")
	}
	return slices.ContainsFunc(field.At[[]any](rule.Tree(), "webhooks"), func(webhook any) bool {
		return strings.Contains(message, "webhook "+strconv.Quote(field.At[string](webhook, "name")))
	})
}

// Conflict is something that the pods of two workloads cannot both have: a host port or a claim.
type Conflict struct {
	Port HostPort
	// Claim is no conflict after all if IsShareable says so.
	Claim object.ID
}

func (c Conflict) String() string {
	if c.Claim.Name != "" {
		return c.Claim.String()
	}
	return fmt.Sprintf("host port %d/%s", c.Port.Number, c.Port.Protocol)
}

// HostPort is a port of a node. Without an IP it is taken on every address.
type HostPort struct {
	Number       int64
	Protocol, IP string
}

func (p HostPort) overlaps(other HostPort) bool {
	sameAddress := p.IP == "" || other.IP == "" || p.IP == other.IP
	return sameAddress && p.Number == other.Number && p.Protocol == other.Protocol
}

// Conflicts lists what one workload holds and another wants.
func Conflicts(holder, wanter object.Manifest) (conflicts []Conflict) {
	held, wanted := podSpec(holder), podSpec(wanter)
	if mayShareNodes(held, wanted) {
		heldPorts := hostPorts(held)
		for _, port := range hostPorts(wanted) {
			if slices.ContainsFunc(heldPorts, port.overlaps) {
				conflicts = append(conflicts, Conflict{Port: port})
			}
		}
	}
	heldClaims := claims(holder)
	for _, claim := range claims(wanter) {
		if slices.Contains(heldClaims, claim) {
			conflicts = append(conflicts, Conflict{Claim: claim})
		}
	}
	return conflicts
}

func podSpec(workload object.Manifest) field.Tree {
	return field.At[field.Tree](workload.PodTemplate(), "spec")
}

// mayShareNodes is false if two pods ask for different values of one node label.
func mayShareNodes(a, b field.Tree) bool {
	others := field.Labels(b, "nodeSelector")
	for key, value := range field.Labels(a, "nodeSelector") {
		if others.Has(key) && others[key] != value {
			return false
		}
	}
	return true
}

func hostPorts(spec field.Tree) (ports []HostPort) {
	numberKey := "hostPort"
	if field.At[bool](spec, "hostNetwork") {
		numberKey = "containerPort"
	}
	// An init container keeps its ports only if it is a sidecar.
	sidecars := slices.DeleteFunc(slices.Clone(field.At[[]any](spec, "initContainers")), func(container any) bool {
		return field.At[string](container, "restartPolicy") != "Always"
	})
	for _, container := range slices.Concat(field.At[[]any](spec, "containers"), sidecars) {
		for _, declared := range field.At[[]any](container, "ports") {
			port := HostPort{
				Number:   field.At[int64](declared, numberKey),
				Protocol: cmp.Or(field.At[string](declared, "protocol"), "TCP"),
				IP:       field.At[string](declared, "hostIP"),
			}
			if port.IP == "0.0.0.0" {
				port.IP = ""
			}
			if port.Number != 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// claims lists those that a workload's pods name. Of the claims that a StatefulSet makes, it has the first pod's.
func claims(workload object.Manifest) (ids []object.ID) {
	add := func(name string) { ids = append(ids, object.Core("PersistentVolumeClaim", workload.Namespace, name)) }
	for _, volume := range field.At[[]any](podSpec(workload), "volumes") {
		if name := field.At[string](volume, "persistentVolumeClaim", "claimName"); name != "" {
			add(name)
		}
	}
	for _, template := range field.At[[]any](workload.Tree(), "spec", "volumeClaimTemplates") {
		add(field.At[string](template, "metadata", "name") + "-" + workload.Name + "-0")
	}
	return ids
}

// IsShareable reports whether pods on different nodes can mount a claim at once.
func IsShareable(claim *object.Live) bool {
	return slices.ContainsFunc(field.At[[]any](claim.Tree(), "spec", "accessModes"), func(mode any) bool {
		return mode == "ReadWriteMany" || mode == "ReadOnlyMany"
	})
}

// IsVital reports whether nodes may stop working without a workload's pods, as they would without a network agent's.
func IsVital(workload *object.Live) bool {
	if !workload.IsDaemonSet() || workload.Health.Ready == 0 {
		return false
	}
	spec := field.At[field.Tree](workload.Tree(), "spec", "template", "spec")
	priority := field.At[string](spec, "priorityClassName")
	return field.At[bool](spec, "hostNetwork") || priority == "system-node-critical" || priority == "system-cluster-critical"
}
