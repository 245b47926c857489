package suspect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

// Kinds are those of which WorkloadOf makes something.
var Kinds = []object.ID{
	object.Named("apps/v1", "Deployment", "", ""),
	object.Named("apps/v1", "StatefulSet", "", ""),
	object.Named("apps/v1", "DaemonSet", "", ""),
	object.Named("batch/v1", "CronJob", "", ""),
	object.Named("autoscaling/v1", ownership.HPA, "", ""),
	object.Named("keda.sh/v1alpha1", ownership.ScaledObject, "", ""),
}

// scalerManagers has the manager that acts for each kind of autoscaler that is no program.
var scalerManagers = map[string]string{ownership.HPA: "kube-controller-manager", ownership.ScaledObject: "keda"}

// genericNames are those that unrelated programs share.
var genericNames = []string{"manager", "operator", "controller", "controller-manager", "main", "app", "Go-http-client", field.Unknown}

func isGeneric(manager string) bool { return slices.Contains(genericNames, manager) }

// Workload is the little that is kept of a workload, or of an HPA or the like.
type Workload struct {
	Ref v1.ObjectRef
	// ServiceAccount is empty for what runs no pods.
	ServiceAccount string

	commands, images, containers []string
	autoscalers                  []ownership.Autoscaler
}

// WorkloadOf sums up the JSON of an object of one of the Kinds.
func WorkloadOf(kind object.ID, data []byte) Workload {
	manifest := object.Manifest{ID: kind, JSON: data}
	meta := field.At[field.Tree](manifest.Tree(), "metadata")
	manifest.Namespace = field.At[string](meta, "namespace")
	manifest.Name = field.At[string](meta, "name")
	w := Workload{Ref: manifest.ObjectRef, autoscalers: ownership.AutoscalersIn(manifest.ID, data)}
	pod := field.At[field.Tree](manifest.PodTemplate(), "spec")
	if pod != nil {
		w.ServiceAccount = cmp.Or(field.At[string](pod, "serviceAccountName"), "default")
	}
	for _, container := range field.At[[]any](pod, "containers") {
		w.containers = append(w.containers, field.At[string](container, "name"))
		image := path.Base(field.At[string](container, "image"))
		w.images = append(w.images, image[:strings.IndexAny(image+":", ":@")])
		if command := field.At[[]any](container, "command"); len(command) > 0 {
			w.commands = append(w.commands, path.Base(field.At[string](command[0])))
		}
	}
	return w
}

func (w Workload) targets(ref v1.ObjectRef) bool {
	return slices.ContainsFunc(w.autoscalers, func(a ownership.Autoscaler) bool { return a.Targets(ref) })
}

// resemblance says how a workload is like a manager's name, or returns "".
func (w Workload) resemblance(manager string) string {
	switch {
	case slices.Contains(w.commands, manager):
		return "it runs a program named " + manager
	case slices.Contains(w.images, manager):
		return "its image is named " + manager
	case slices.Contains(w.containers, manager):
		return "it has a container named " + manager
	case !isGeneric(manager) && w.hasWords(strings.Split(manager, "-")...):
		return "it is named like " + manager
	}
	return ""
}

// hasWords reports whether the workload's name or one of its images has all these words, as argocd-application-controller has those of
// its manager argocd-controller.
func (w Workload) hasWords(words ...string) bool {
	return slices.ContainsFunc(append([]string{w.Ref.Name}, w.images...), func(name string) bool {
		own := strings.Split(name, "-")
		return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(own, word) })
	})
}

// looksLikeController is the best that can be said of a workload whose rights are not known.
func (w Workload) looksLikeController() bool {
	return slices.ContainsFunc([]string{"operator", "controller", "manager"}, func(word string) bool { return w.hasWords(word) })
}
