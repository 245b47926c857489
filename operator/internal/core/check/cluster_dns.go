package check

import (
	"bytes"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// dnsServerCheck is the name of the check that a chart for cluster DNS gets if it brings none.
const dnsServerCheck = "cluster-dns-server"

// corefileZone matches the first zone of CoreDNS's kubernetes plugin.
var corefileZone = regexp.MustCompile(`(?m)^\s*kubernetes[ \t]+([A-Za-z0-9][\w.-]*)`)

// IsClusterDNS reports whether a Service is the one that pods are told to resolve names at. Its name differs between distributions.
func IsClusterDNS(service *corev1.Service) bool {
	servesDNS := slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == 53 && p.Protocol == corev1.ProtocolUDP })
	switch {
	case !servesDNS, len(service.Spec.Selector) == 0, service.Spec.ClusterIP == corev1.ClusterIPNone:
		return false
	case service.Namespace == metav1.NamespaceSystem && service.Name == "kube-dns":
		return true
	}
	return service.Labels["kubernetes.io/cluster-service"] == "true" || service.Labels["k8s-app"] == "kube-dns"
}

// addClusterDNS gives the Deployment behind cluster DNS a trial and a check, unless its chart has a DNS check of its own.
func (s *Set) addClusterDNS(objects []object.Manifest) {
	if slices.ContainsFunc(s.Checks, func(c v1.Check) bool { return c.DNS != nil }) {
		return
	}
	for _, manifest := range objects {
		if !manifest.Is("Service") || !bytes.Contains(manifest.JSON, []byte(corev1.ProtocolUDP)) {
			continue
		}
		service := DecodeService(manifest.JSON)
		service.Namespace = manifest.Namespace
		if !IsClusterDNS(&service) {
			continue
		}
		// Unlike an address record, this one is there whichever IP family the cluster has.
		dns := &v1.DNSCheck{Service: service.Name, Type: "SRV", Names: []string{"_https._tcp.kubernetes.default.svc." + clusterDomain(objects)}}
		s.Checks = append(s.Checks, v1.Check{Name: dnsServerCheck, DNS: dns, Optional: true})
		s.Trial = append(s.Trial, deploymentsBehind(service, objects)...)
		return
	}
}

// clusterDomain goes by the render's own Corefile. A wrong one is caught by the check of the revision before.
func clusterDomain(objects []object.Manifest) string {
	for _, manifest := range objects {
		if !manifest.Is("ConfigMap") {
			continue
		}
		if match := corefileZone.FindStringSubmatch(field.At[string](manifest.Tree(), "data", "Corefile")); match != nil {
			return match[1]
		}
	}
	return "cluster.local"
}

func deploymentsBehind(service corev1.Service, objects []object.Manifest) (targets []v1.Target) {
	selector := labels.SelectorFromValidatedSet(service.Spec.Selector)
	for _, manifest := range objects {
		if manifest.Kind != "Deployment" || manifest.Namespace != service.Namespace {
			continue
		}
		if selector.Matches(field.Labels(manifest.PodTemplate(), "metadata", "labels")) && sharesNode(manifest) == "" {
			targets = append(targets, v1.Target(manifest.ObjectRef))
		}
	}
	return targets
}
