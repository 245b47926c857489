// Package ownership decides which fields are left to others, and how to let go of them safely.
package ownership

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// The reasons for a yield. Of two autoscalers with one target, the one listed first is named.
const (
	ScaledObject           = "ScaledObject"
	HPA                    = "HorizontalPodAutoscaler"
	ProportionalAutoscaler = "ProportionalAutoscaler"
	VerticalAutoscaler     = "VerticalAutoscaler"
	ScaleSubresource       = "ScaleSubresource"
	Ignored                = "Ignored"
	Placeholder            = "Placeholder"
	Grown                  = "Grown"
	Shared                 = "Shared"
	Lapsed                 = "Lapsed"
)

// Autoscaler is something that is set up to write a field, whether or not it has yet.
type Autoscaler struct {
	Self   v1.ObjectRef
	Reason string
	// Target has no group, and its kind is in any case: that is how autoscalers spell theirs.
	Target v1.ObjectRef
	// Container is the one that a vertical autoscaler resizes; empty means any.
	Container string
	// Path is where the target keeps its count, if not at object.Replicas.
	Path field.Path
	// ServiceAccount is that of an autoscaler that is a program.
	ServiceAccount string
	// ToZero is set if it is meant to take the count to 0.
	ToZero bool
}

// Targets reports whether the autoscaler is aimed at an object.
func (a Autoscaler) Targets(ref v1.ObjectRef) bool {
	return a.Target.Name == ref.Name && a.Target.Namespace == ref.Namespace && strings.EqualFold(a.Target.Kind, ref.Kind)
}

// AutoscalersIn finds what a rendered or live object is set up to scale.
func AutoscalersIn(id object.ID, data []byte) []Autoscaler {
	isHPA := id.Group == "autoscaling" && id.Kind == HPA
	isScaledObject := id.Group == "keda.sh" && id.Kind == ScaledObject
	scaler := isHPA || isScaledObject
	hasFlag := func(flag string) bool { return bytes.Contains(data, []byte(flag)) }
	program := id.Group == "apps" && slices.ContainsFunc([]string{"-target", "-deployment"}, hasFlag)
	if !scaler && !program {
		return nil
	}
	tree := object.Manifest{ID: id, JSON: data}.Tree()
	if scaler {
		target := field.At[field.Tree](tree, "spec", "scaleTargetRef")
		toZero := id.Kind == ScaledObject || field.At[any](tree, "spec", "minReplicas") == int64(0)
		return []Autoscaler{{Self: id.ObjectRef, Reason: id.Kind, ToZero: toZero, Target: v1.ObjectRef{
			Kind: cmp.Or(field.At[string](target, "kind"), "Deployment"), Namespace: id.Namespace, Name: field.At[string](target, "name"),
		}}}
	}
	var found []Autoscaler
	pod := field.At[field.Tree](tree, "spec", "template", "spec")
	for _, container := range field.At[[]any](pod, "containers") {
		found = append(found, commandOf(id.Namespace, container).autoscalers(id.ObjectRef)...)
	}
	for i := range found {
		found[i].ServiceAccount = cmp.Or(field.At[string](pod, "serviceAccountName"), "default")
	}
	return found
}

// command is how a container is started.
type command struct {
	program string
	flags   map[string]string
}

func commandOf(namespace string, container any) command {
	var variables []string
	for _, variable := range field.At[[]any](container, "env") {
		value := field.At[string](variable, "value")
		if field.At[string](variable, "valueFrom", "fieldRef", "fieldPath") == "metadata.namespace" {
			value = namespace
		}
		variables = append(variables, "$("+field.At[string](variable, "name")+")", value)
	}
	expand := strings.NewReplacer(variables...)
	c := command{program: field.At[string](container, "image"), flags: map[string]string{}}
	open := "" // a flag whose value may be the next word
	for _, item := range slices.Concat(field.At[[]any](container, "command"), field.At[[]any](container, "args")) {
		switch word := expand.Replace(field.At[string](item)); {
		case strings.HasPrefix(word, "-"):
			name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
			c.flags[name] = value
			open = name
			if joined {
				open = ""
			}
		case open != "":
			c.flags[open] = word
			open = ""
		default:
			c.program += " " + word
		}
	}
	return c
}

// resembles goes by flags as well as by name, since mirrors rename images.
func (c command) resembles(signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool {
		_, flagged := c.flags[sign]
		return flagged || strings.Contains(c.program, sign)
	})
}

func (c command) autoscalers(self v1.ObjectRef) []Autoscaler {
	reason := ProportionalAutoscaler
	targets := c.flags["target"]
	containers := []string{""}
	switch {
	case c.flags["deployment"] != "" && c.resembles("nanny", "addon-resizer", "extra-cpu", "extra-memory"):
		reason = VerticalAutoscaler
		targets = "deployment/" + c.flags["deployment"]
		containers = []string{cmp.Or(c.flags["container"], "pod-nanny")}
	case c.resembles("cpvpa", "proportional-vertical", "default-config"):
		reason = VerticalAutoscaler
		var config map[string]json.RawMessage
		if json.Unmarshal([]byte(c.flags["default-config"]), &config) == nil && c.flags["config-file"] == "" {
			containers = slices.Sorted(maps.Keys(config))
		}
	case !c.resembles("proportional-autoscaler", "configmap", "default-params"):
		return nil
	}
	var found []Autoscaler
	for target := range strings.SplitSeq(strings.ToLower(targets), ",") {
		if kind, name, ok := strings.Cut(strings.TrimSpace(target), "/"); ok {
			ref := v1.ObjectRef{Kind: kind, Namespace: cmp.Or(c.flags["namespace"], self.Namespace), Name: name}
			for _, container := range containers {
				found = append(found, Autoscaler{Self: self, Reason: reason, Target: ref, Container: container})
			}
		}
	}
	return found
}
