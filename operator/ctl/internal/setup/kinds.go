package setup

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/names"
)

const (
	// name is what the chart calls most objects.
	name           = names.Operator
	onCallRole     = name + "-on-call"
	managedByLabel = "app.kubernetes.io/managed-by"
	fieldManager   = "addonctl"
)

// kind is a fixed REST mapping. Install avoids discovery, which fails in part whenever an addon's APIService is down.
type kind struct {
	group, kind, resource string
	namespaced            bool
}

var (
	deployments  = kind{"apps", "Deployment", "deployments", true}
	bindings     = kind{"rbac.authorization.k8s.io", "ClusterRoleBinding", "clusterrolebindings", false}
	clusterRoles = kind{"rbac.authorization.k8s.io", "ClusterRole", "clusterroles", false}
	configMaps   = kind{"", "ConfigMap", "configmaps", true}
	namespaces   = kind{"", "Namespace", "namespaces", false}

	// removable lists what uninstall deletes, in order. A kind that the chart drops stays here, for upgrades to prune.
	removable = []kind{
		deployments,
		bindings,
		clusterRoles,
		{"", "ServiceAccount", "serviceaccounts", true},
		{"policy", "PodDisruptionBudget", "poddisruptionbudgets", true},
		{"", "ResourceQuota", "resourcequotas", true},
		{"admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", false},
		{"admissionregistration.k8s.io", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", false},
		{"monitoring.coreos.com", "PodMonitor", "podmonitors", true},
		{"monitoring.coreos.com", "PrometheusRule", "prometheusrules", true},
	}
	kinds = slices.Concat(removable, []kind{configMaps, namespaces, {"", "PersistentVolumeClaim", "persistentvolumeclaims", true}})
)

// names lists what the chart may call its objects of a kind.
func (k kind) names() []string {
	switch {
	case k == clusterRoles:
		return []string{name + "-reader", onCallRole, name + "-deployer"}
	case k.group == "admissionregistration.k8s.io":
		return []string{name, name + "-addons", name + "-deletion"}
	}
	return []string{name}
}

func kindOf(object *unstructured.Unstructured) (kind, error) {
	for _, k := range kinds {
		if k.kind == object.GetKind() {
			return k, nil
		}
	}
	return kind{}, fmt.Errorf("the chart holds %s, a kind that addonctl cannot install", describe(object))
}

func servedAPIs() []addons.API {
	var apis []addons.API
	for _, k := range kinds {
		apis = append(apis, addons.API{GroupVersion: k.version().String(), Kind: k.kind, Namespaced: k.namespaced})
	}
	return apis
}

func (k kind) version() schema.GroupVersion {
	return schema.GroupVersion{Group: k.group, Version: "v1"}
}

func (k kind) client(conn *cluster.Conn) dynamic.ResourceInterface {
	resource := conn.Dynamic.Resource(k.version().WithResource(k.resource))
	if k.namespaced {
		return resource.Namespace(conn.Namespace)
	}
	return resource
}

// get returns nil for an object that is absent.
func (k kind) get(ctx context.Context, conn *cluster.Conn, name string) (*unstructured.Unstructured, error) {
	object, err := k.client(conn).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", describe(k.object(conn.Namespace, name)), err)
	}
	return object, nil
}

func (k kind) object(namespace, objectName string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(k.version().WithKind(k.kind))
	object.SetName(objectName)
	object.SetLabels(map[string]string{names.Label: name})
	if k.namespaced {
		object.SetNamespace(namespace)
	}
	return object
}

// isBallasts tells the chart's objects from someone else's of the same name.
func isBallasts(object metav1.Object) bool { return object.GetLabels()[names.Label] == name }

func describe(object *unstructured.Unstructured) string {
	return v1.ObjectRef{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}.String()
}
