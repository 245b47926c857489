// Package admission makes the pod whose dry run shows whether a workload could create its pods, and reads the API server's refusals.
package admission

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
)

// PodOf returns a pod as the controller of a live workload would make it from a manifest of that workload.
func PodOf(workload *object.Live, manifest field.Tree) field.Tree {
	pod := field.TreeOf(field.At[field.Tree](manifest, "spec", "template"))
	// Policies tell pods apart by the kind of their controller, and some refuse a pod that has none.
	owner := field.Tree{"apiVersion": workload.APIVersion, "kind": workload.Kind, "name": workload.Name, "uid": workload.UID, "controller": true}
	if workload.Kind == "Deployment" {
		owner["kind"] = "ReplicaSet"
	}
	spec := field.At[field.Tree](pod, "spec")
	for _, claim := range field.At[[]any](manifest, "spec", "volumeClaimTemplates") {
		name := field.At[string](claim, "metadata", "name")
		others := slices.DeleteFunc(field.At[[]any](spec, "volumes"), func(volume any) bool { return field.At[string](volume, "name") == name })
		volume := field.Tree{"name": name, "persistentVolumeClaim": field.Tree{"claimName": name + "-" + workload.Name + "-0"}}
		field.Set(spec, field.Named("volumes"), append(others, volume))
	}
	metadata := field.Tree{
		"name": names.Temporary(workload.Name, "dry-run", ""), "namespace": workload.Namespace, "ownerReferences": []any{owner},
		"labels": field.At[any](pod, "metadata", "labels"), "annotations": field.At[any](pod, "metadata", "annotations"),
	}
	return field.Tree{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
}

// referringFields has, for each kind that must exist before a pod is admitted, the fields of the pod that name one.
var referringFields = map[string][]string{
	"ServiceAccount": {"serviceAccountName", "serviceAccount"},
	"PriorityClass":  {"priorityClassName"},
	"RuntimeClass":   {"runtimeClassName"},
}

// LeaveOut removes a pod's references to objects that have yet to be created, and reports whether it had any. The API server would
// refuse the pod for those before it asked any policy.
func LeaveOut(pod field.Tree, coming []object.ID) (altered bool) {
	spec := field.At[field.Tree](pod, "spec")
	for _, id := range coming {
		for _, key := range referringFields[id.Kind] {
			if spec[key] == id.Name {
				delete(spec, key)
				altered = true
			}
		}
	}
	return altered
}

// LacksRoom reports whether a quota has refused a pod for being full. Quotas are asked last, so every policy has admitted it.
func LacksRoom(err error) bool {
	return says(err, "exceeded quota: ") || says(err, "status unknown for quota: ")
}

// ByPodSecurity reports whether the namespace's Pod Security level has refused a pod.
func ByPodSecurity(err error) bool { return says(err, "violates PodSecurity ") }

// failedCall matches the API server's words for a webhook that gave no answer, for which it has no reason of its own.
var failedCall = regexp.MustCompile(`failed calling webhook "([^"]*)"`)

// UnreachableWebhook names the webhook that a request has failed for want of, if any.
func UnreachableWebhook(err error) string {
	if match := failedCall.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

// says goes by the message, since the API server's own admission plugins all give the reason Forbidden.
func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

// Governs reports whether an object has a say in which pods a namespace admits.
func Governs(id object.ID, namespace string) bool {
	switch {
	case id.Is("Namespace"):
		return id.Name == namespace
	case id.Is("LimitRange"), id.Is("ResourceQuota"):
		return id.Namespace == namespace
	}
	return id.IsWebhook()
}

// MayLift reports whether a change to such an object may end a denial. An object that is new has no live state.
func MayLift(id object.ID, live, next field.Tree, denial error) bool {
	switch {
	case ByPodSecurity(denial):
		return id.Is("Namespace") && !maps.Equal(securityLevel(live), securityLevel(next))
	case id.Is("Namespace"):
		return !maps.Equal(field.Labels(live, "metadata", "labels"), field.Labels(next, "metadata", "labels"))
	}
	return !reflect.DeepEqual(live["spec"], next["spec"]) || !reflect.DeepEqual(live["webhooks"], next["webhooks"])
}

func securityLevel(namespace field.Tree) labels.Set {
	level := maps.Clone(field.Labels(namespace, "metadata", "labels"))
	maps.DeleteFunc(level, func(key, _ string) bool { return !strings.HasPrefix(key, "pod-security.kubernetes.io/enforce") })
	return level
}
