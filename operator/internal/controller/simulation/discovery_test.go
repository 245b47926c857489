package simulation

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// resources are what the server can serve, by plural. Those with a namespace are namespaced.
var resources = map[string]object.ID{
	"addons":                    object.Named("ballast.sh/v1", "Addon", "", ""),
	"apiservices":               object.Named("apiregistration.k8s.io/v1", "APIService", "", ""),
	"configmaps":                object.Core("ConfigMap", "x", ""),
	"customresourcedefinitions": object.Named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", ""),
	"deployments":               object.Named("apps/v1", "Deployment", "x", ""),
	"events":                    object.Core("Event", "x", ""),
	"horizontalpodautoscalers":  object.Named("autoscaling/v1", "HorizontalPodAutoscaler", "x", ""),
	"jobs":                      object.Named("batch/v1", "Job", "x", ""),
	"namespaces":                object.Core("Namespace", "", ""),
	"pods":                      object.Core("Pod", "x", ""),
	"secrets":                   object.Core("Secret", "x", ""),
	"services":                  object.Core("Service", "x", ""),
	"widgets":                   object.Named("example.com/v1", "Widget", "x", ""),
}

// nodeResources are those that only a cluster with nodes serves.
var nodeResources = map[string]object.ID{
	"daemonsets":                      object.Named("apps/v1", "DaemonSet", "x", ""),
	"leases":                          object.Named("coordination.k8s.io/v1", "Lease", "x", ""),
	"mutatingwebhookconfigurations":   object.Named("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", ""),
	"nodes":                           object.Core("Node", "", ""),
	"validatingwebhookconfigurations": object.Named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", ""),
}

func init() { maps.Copy(resources, nodeResources) }

// discovery answers a path under /version, /api or /apis that names no resource. Widgets are listed while their CRD is established.
func (s *server) discovery(path string) []byte {
	var groups metav1.APIGroupList
	list := metav1.APIResourceList{GroupVersion: strings.TrimPrefix(strings.TrimPrefix(path, "/apis/"), "/api/")}
	for _, plural := range slices.Sorted(maps.Keys(resources)) {
		id := resources[plural]
		if id.Kind == "Widget" && s.get(crdID)["status"] == nil {
			continue
		}
		if _, needsNodes := nodeResources[plural]; needsNodes && !s.hasNodes {
			continue
		}
		if id.APIVersion == list.GroupVersion {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: plural, Kind: id.Kind, Namespaced: id.Namespace != ""})
		}
		isListed := slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == id.Group })
		if id.Group != "" && !isListed {
			versions := []metav1.GroupVersionForDiscovery{{GroupVersion: id.APIVersion, Version: "v1"}}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: id.Group, Versions: versions})
		}
	}
	switch path {
	case "/version":
		return []byte(`{"gitVersion": "v1.34.0"}`)
	case "/api":
		return []byte(`{"versions": ["v1"]}`)
	case "/apis":
		return field.JSON(groups)
	}
	return field.JSON(list)
}
