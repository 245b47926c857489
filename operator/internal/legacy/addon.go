// Package legacy translates between the old operator's agent.pf9.io Addons and Ballast's. It does no I/O.
package legacy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The old operator's names.
const (
	// Namespace is the only one whose legacy Addons count: to write one is to be cluster-admin.
	Namespace    = "pf9-addons"
	CRDName      = "addons.agent.pf9.io"
	Finalizer    = "addons.pf9.io"
	OperatorName = "pf9-addon-operator"
	// ConfigName is the Secret that supplies some of the params that an Addon leaves out.
	ConfigName = "addon-config"
)

// GroupVersion is the API that serves legacy Addons.
var GroupVersion = schema.GroupVersion{Group: "agent.pf9.io", Version: "v1"}

// Addon is an agent.pf9.io/v1 Addon, as far as it could be read.
type Addon struct {
	metav1.ObjectMeta

	Type    string
	Version string
	Watch   bool
	Retry   string
	// Params holds the last value of each name. An empty one is left out.
	Params      map[string]string
	Tolerations []corev1.Toleration
	Status      Status

	// Unknown lists the fields of the spec that mean nothing to Ballast.
	Unknown []string
	// Unreadable names a known field that has the wrong shape. To guess at it could undo a setting.
	Unreadable error
}

// Deleting reports whether someone has asked for the Addon to be deleted.
func (a Addon) Deleting() bool { return a.DeletionTimestamp != nil }

// installed reports whether the status says that the current spec was carried out.
func (a Addon) installed() bool {
	observed := cmp.Or(a.Status.ObservedGeneration, a.Generation)
	return a.Status.Phase == Installed && observed >= a.Generation
}

// Parse reads a legacy Addon. Its schema varies from one release to the next, so nothing is fatal.
func Parse(object *unstructured.Unstructured) Addon {
	a := Addon{Params: map[string]string{}}
	// The server has checked the metadata, and what is unreadable in the status is written over.
	_ = convert(object.Object["metadata"], &a.ObjectMeta)
	_ = convert(object.Object["status"], &a.Status)
	spec, _ := object.Object["spec"].(tree)
	for _, name := range slices.Sorted(maps.Keys(spec)) {
		if err := a.readField(name, spec[name]); err != nil && a.Unreadable == nil {
			a.Unreadable = fmt.Errorf("spec.%s %w", name, err)
		}
	}
	return a
}

func (a *Addon) readField(name string, value any) (err error) {
	switch name {
	case "clusterID":
	case "type":
		a.Type, err = scalar(value)
	case "version":
		a.Version, err = scalar(value)
	case "retry":
		a.Retry, err = scalar(value)
	case "watch":
		var watch string
		watch, err = scalar(value)
		a.Watch = strings.EqualFold(watch, "true")
	case "tolerations":
		if convert(value, &a.Tolerations) != nil {
			err = errors.New("is not a list of tolerations")
		}
	case "override":
		err = a.readOverride(value)
	default:
		a.Unknown = append(a.Unknown, "spec."+name)
	}
	return err
}

func (a *Addon) readOverride(value any) error {
	var fields map[string]json.RawMessage
	var override struct{ Params []struct{ Name, Value any } }
	if convert(value, &fields) != nil || convert(value, &override) != nil {
		return errors.New("does not hold params as a list of names and values")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name != "params" {
			a.Unknown = append(a.Unknown, "spec.override."+name)
		}
	}
	for _, param := range override.Params {
		name, _ := scalar(param.Name)
		text, err := scalar(param.Value)
		if err != nil {
			return fmt.Errorf("has a param %s that %w", name, err)
		}
		delete(a.Params, name)
		if name != "" && text != "" {
			a.Params[name] = text
		}
	}
	return nil
}

// scalar reads as text what YAML without quotes has made a number or a boolean.
func scalar(value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", nil
	case string:
		return value, nil
	case tree, []any:
		return "", errors.New("is not a string")
	default:
		text, err := json.Marshal(value)
		return string(text), err
	}
}
