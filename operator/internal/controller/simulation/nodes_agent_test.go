package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// A flaw is an agent's image, mode or webhook that is not good. Its name starts with what it does. An image may also be broken.
const (
	// These turn ready. breaksNode makes its node NotReady while it runs. killsNode stops the kubelet, and so never stops itself.
	breaksNode, killsNode = "breaksNode", "killsNode"
	// breaksPods takes readiness from the tenants' pods on its node.
	breaksPods = "breaksPods"
	// Under breaksSandbox new pods get no network, and under breaksRules new Services do not work.
	breaksSandbox, breaksRules = "breaksSandbox", "breaksRules"
	// dead is a webhook on pods with nothing behind it.
	dead = "dead"
)

var harms = []string{breaksNode, killsNode, breaksPods, breaksSandbox, breaksRules}

func kindOf(flaw string) string {
	kind, _, _ := strings.Cut(flaw, "-")
	return kind
}

func flawsAmong(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || is(name, good) })
}

// agentValues are those of an agent's chart.
type agentValues struct {
	Image string `json:"image"`
	// Mode is in the settings that the pods mount. They follow it without a restart.
	Mode string `json:"mode"`
	// Webhook, if set, has the chart bring one.
	Webhook string `json:"webhook,omitempty"`
	// Note is in an object that no pod reads.
	Note string `json:"note,omitempty"`
	// MaxUnavailable, if set, has the chart name a strategy.
	MaxUnavailable int `json:"maxUnavailable,omitempty"`
}

// agent is an addon that runs a DaemonSet.
type agent struct {
	*addon
	agentModel

	cluster            *nodeWorld
	daemonSet, webhook object.ID
	wanted             agentValues
}

func daemonSetID(name string) object.ID { return object.Named("apps/v1", "DaemonSet", namespace, name) }

func webhookID(name string) object.ID {
	return object.Named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", name)
}

func newAgent(w *nodeWorld, a *addon) *agent {
	a.spec.ValuesFrom = nil
	return &agent{
		addon: a, agentModel: agentModel{excused: map[string]bool{}}, cluster: w, daemonSet: daemonSetID(a.name), webhook: webhookID(a.name),
		wanted: agentValues{Image: good, Mode: good},
	}
}

func (a *agent) change(edit func(*agentValues)) {
	edit(&a.wanted)
	a.logf("the values become %+v", a.wanted)
	a.editSpec(func(spec *v1.AddonSpec) { spec.Values = &runtime.RawExtension{Raw: field.JSON(a.wanted)} })
}

func (a *agent) upgradeTo(image string) { a.change(func(v *agentValues) { v.Image = image }) }

func (a *agent) standing() string {
	ready := a.condition(v1.ConditionReady)
	return fmt.Sprintf("%s: %s", ready.Reason, ready.Message)
}

func (a *agent) isUpToDate() bool {
	return a.says(v1.ConditionReady) && a.status().ObservedGeneration == a.resource().Generation
}

func (a *agent) liveWebhook() string { return webhookOf(a.get(a.webhook)) }

func webhookOf(configuration field.Tree) string {
	for _, webhook := range field.At[[]any](configuration, "webhooks") {
		return field.At[string](webhook, "name")
	}
	return ""
}

func modeOf(settings field.Tree) string { return field.At[string](settings, "data", "mode") }

// settingsOf names the ConfigMap that a pod mounts.
func settingsOf(pod field.Tree) object.ID {
	for _, volume := range field.At[[]any](pod, "spec", "volumes") {
		return object.Core("ConfigMap", namespace, field.At[string](volume, "configMap", "name"))
	}
	return object.ID{}
}

// flawsOfPod is empty until the pod has started.
func (w *nodeWorld) flawsOfPod(pod field.Tree) []string {
	if !hasStarted(pod) {
		return nil
	}
	return flawsAmong(imageOfPod(pod), w.modes[uidOf(pod)])
}

// agentChart stands in for the renderer.
type agentChart struct{ chart }

func (agentChart) Render(_ context.Context, in addons.Input) (addons.Output, error) {
	var v agentValues
	if err := json.Unmarshal(in.Values, &v); err != nil {
		return addons.Output{}, err
	}
	r := releaseOf(in.ReleaseName)
	daemonSet := r.renderWorkload(v.Image)
	if v.MaxUnavailable > 0 {
		strategy := field.Tree{"type": "RollingUpdate", "rollingUpdate": field.Tree{"maxUnavailable": v.MaxUnavailable}}
		field.Set(daemonSet, field.Named("spec", "updateStrategy"), strategy)
	}
	objects := []addons.Object{
		rendered(object.Core("ConfigMap", namespace, r.name+"-note"), field.Tree{"data": field.Tree{"note": v.Note}}),
		rendered(r.settings, field.Tree{"data": field.Tree{"mode": v.Mode}}),
		rendered(daemonSetID(r.name), daemonSet),
	}
	if v.Webhook != "" {
		objects = append(objects, rendered(webhookID(r.name), field.Tree{"webhooks": []any{field.Tree{"name": v.Webhook}}}))
	}
	return addons.Output{Objects: objects}, nil
}
