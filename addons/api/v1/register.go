// Package v1 holds the Addon resource, from which the CRD is generated.
//
// +kubebuilder:object:generate=true
// +groupName=ballast.sh
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API that serves Addons.
var GroupVersion = schema.GroupVersion{Group: "ballast.sh", Version: "v1"}

// AddToScheme registers the Addon types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Addon{}, &AddonList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
