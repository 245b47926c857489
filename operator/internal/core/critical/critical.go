// Package critical says whether a revision can harm more than its own pods. It goes by what the objects are, so it serves every chart.
package critical

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/trial"
)

// Front is a Service through which the whole cluster relies on some pods.
type Front struct {
	Namespace string
	Selector  labels.Set
	// Of is what the Service serves, as in "cluster DNS".
	Of string
}

// IsClusterWide reports whether any change to an object of this kind can reach other workloads.
func IsClusterWide(id object.ID) bool {
	switch {
	case id.IsDaemonSet(), id.IsWebhook():
		return true
	case id.Kind == "APIService":
		return id.Group == "apiregistration.k8s.io"
	}
	return strings.HasSuffix(id.Kind, "NetworkPolicy")
}

// OfObject says why a change to an object is critical, as in "it adds ValidatingWebhookConfiguration guard". It is empty if it is not.
func OfObject(o trial.Object) string {
	switch {
	case !IsClusterWide(o.ID), !o.Changes():
		return ""
	case o.Live == nil:
		return fmt.Sprintf("it adds %s", o.ID)
	case o.Next == nil:
		return fmt.Sprintf("it removes %s", o.ID)
	}
	return fmt.Sprintf("it changes %s", o.ID)
}

// Touches reports whether a revision changes a workload, its configuration or its rights.
func Touches(c trial.Change) bool { return c.Workload.Changes() || c.Matters() }

// OfWorkload says why a change that touches a workload is critical. It is empty if nothing but its own users rely on that workload.
func OfWorkload(c trial.Change, fronts []Front) string {
	workload := c.Workload
	what := "changes the configuration or the rights of"
	switch {
	case workload.Live == nil:
		what = "adds"
	case workload.Next == nil:
		what = "removes"
	case workload.Changes():
		what = "changes"
	}
	if workload.IsDaemonSet() {
		return fmt.Sprintf("it %s %s", what, workload.ID)
	}
	for _, tree := range []field.Tree{workload.Next, workload.Live} {
		if why := whyReliedOn(workload.Namespace, field.At[field.Tree](tree, "spec", "template"), fronts); why != "" {
			return fmt.Sprintf("it %s %s, which %s", what, workload.ID, why)
		}
	}
	return ""
}

func whyReliedOn(namespace string, template field.Tree, fronts []Front) string {
	podLabels := field.Labels(template, "metadata", "labels")
	behind := slices.IndexFunc(fronts, func(f Front) bool {
		return f.Namespace == namespace && len(f.Selector) > 0 && labels.SelectorFromValidatedSet(f.Selector).Matches(podLabels)
	})
	switch priority := field.At[string](template, "spec", "priorityClassName"); {
	case behind >= 0:
		return "serves " + fronts[behind].Of
	case field.At[bool](template, "spec", "hostNetwork"):
		return "is on the host's network"
	case priority == "system-cluster-critical", priority == "system-node-critical":
		return "has the priority " + priority
	}
	return ""
}

// Backends lists the Services that the API server calls for a webhook configuration or an APIService.
func Backends(tree field.Tree) (services []object.ID) {
	references := []field.Tree{field.At[field.Tree](tree, "spec", "service")}
	for _, webhook := range field.At[[]any](tree, "webhooks") {
		references = append(references, field.At[field.Tree](webhook, "clientConfig", "service"))
	}
	for _, service := range references {
		if service != nil {
			services = append(services, object.Core("Service", field.At[string](service, "namespace"), field.At[string](service, "name")))
		}
	}
	return services
}
