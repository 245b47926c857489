package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// ID says where to find an object.
type ID struct {
	v1.ObjectRef

	APIVersion string `json:"apiVersion"`
}

// Named returns the ID of an object. Without a name, it stands for the objects of a kind.
func Named(apiVersion, kind, namespace, name string) ID {
	group := schema.FromAPIVersionAndKind(apiVersion, kind).Group
	return ID{APIVersion: apiVersion, ObjectRef: v1.ObjectRef{Group: group, Kind: kind, Namespace: namespace, Name: name}}
}

// Core returns the ID of an object in the core group.
func Core(kind, namespace, name string) ID { return Named("v1", kind, namespace, name) }

// IsCRD reports whether the object is a CustomResourceDefinition.
func (id ID) IsCRD() bool {
	return id.Group == "apiextensions.k8s.io" && id.Kind == "CustomResourceDefinition"
}

// Is reports whether the object is of a kind in the core group.
func (id ID) Is(kind string) bool { return id.Group == "" && id.Kind == kind }

// IsJob reports whether the object is a Job.
func (id ID) IsJob() bool { return id.Group == "batch" && id.Kind == "Job" }

// IsDaemonSet reports whether the object is a DaemonSet.
func (id ID) IsDaemonSet() bool { return id.Group == "apps" && id.Kind == "DaemonSet" }

// IsStatefulSet reports whether the object is a StatefulSet.
func (id ID) IsStatefulSet() bool { return id.Group == "apps" && id.Kind == "StatefulSet" }

// IsWorkload reports whether the object is of a built-in kind that keeps pods running.
func (id ID) IsWorkload() bool {
	if id.Group == "apps" {
		return id.Kind != "ControllerRevision"
	}
	return id.Is("ReplicationController")
}

// IsWebhook reports whether the object puts a check in the way of other writes.
func (id ID) IsWebhook() bool { return id.Group == "admissionregistration.k8s.io" }

// IsAPIServiceOf reports whether the object is the APIService of an API, such as metrics.k8s.io/v1beta1.
func (id ID) IsAPIServiceOf(apiVersion string) bool {
	group, version, _ := strings.Cut(apiVersion, "/")
	return id.Kind == "APIService" && id.Name == version+"."+group
}

// IsFoundation reports whether other objects need this one before they can exist.
func (id ID) IsFoundation() bool { return id.IsCRD() || id.Is("Namespace") }

// HoldsData reports whether deleting the object would take other things with it. Ballast never does.
func (id ID) HoldsData() bool { return id.IsFoundation() || id.Is("PersistentVolumeClaim") }
