package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/oldoperator"
)

const (
	legacyNamespace = "pf9-addons"
	legacyKind      = "Addon.agent.pf9.io"
	// legacyPrefix makes most names longer than the 53 characters of a Helm release.
	legacyPrefix = "production-00000000-0000-4000-8000-000000000000-"
)

// legacyAddon is a handle on an agent.pf9.io Addon.
type legacyAddon struct{ *testObject }

func (h *harness) legacyManifest(name string) string {
	h.t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "legacy", name+".yaml"))
	h.check(err)
	return string(text)
}

func (h *harness) installLegacyCRD() {
	h.t.Helper()
	h.createNamespace(legacyNamespace)
	h.create("kubectl", h.legacyManifest("crd"))
	h.object("CustomResourceDefinition", "addons.agent.pf9.io").waitField(`.status.conditions[?(@.type=="Established")].status`, "True")
}

// installOldObjects creates what the old operator leaves in kube-system, and waits until it runs.
func (h *harness) installOldObjects(names ...string) *oldoperator.Loop {
	h.t.Helper()
	var objects []*unstructured.Unstructured
	for _, name := range names {
		parsed, err := cluster.Parse(h.legacyManifest(name))
		h.check(err)
		objects = append(objects, parsed...)
	}
	loop, err := oldoperator.Install(h.ctx, h.cluster, objects)
	h.check(err)
	for _, object := range objects {
		if object.GetKind() == "Deployment" {
			h.in("kube-system").object("Deployment", object.GetName()).waitField(".status.readyReplicas", "1")
		}
	}
	return loop
}

// installOldOperator gives the old operator a Deployment and a pod. The test turns its loop.
func (h *harness) installOldOperator() *testObject {
	h.t.Helper()
	h.create("kubectl", h.legacyManifest("operator"))
	deployment := h.in(legacyNamespace).object("Deployment", "pf9-addon-operator")
	deployment.waitField(".status.readyReplicas", "1")
	return deployment
}

// createLegacy creates a legacy Addon of a type, with these params as names and values.
func (h *harness) createLegacy(kind, version string, params ...string) legacyAddon {
	h.t.Helper()
	h.create("kubectl", fmt.Sprintf(`
apiVersion: agent.pf9.io/v1
kind: Addon
metadata: {name: %s, namespace: %s}
spec: {type: %s, version: %q, watch: true, override: {params: %s}}`, legacyPrefix+kind, legacyNamespace, kind, version, legacyParams(params)))
	return legacyAddon{h.in(legacyNamespace).object(legacyKind, legacyPrefix+kind)}
}

func legacyParams(pairs []string) string {
	var params []string
	for i := 0; i < len(pairs); i += 2 {
		params = append(params, fmt.Sprintf("{name: %q, value: %q}", pairs[i], pairs[i+1]))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

// installed leaves the Addon as the old operator does once it has installed it.
func (a legacyAddon) installed() legacyAddon {
	a.h.t.Helper()
	a.patch(oldoperator.Manager, "metadata: {finalizers: [addons.pf9.io]}")
	a.patch(oldoperator.Manager, "status: {phase: Installed, healthy: true, observedGeneration: 1, currentState: install-success}", "status")
	return a
}

func (a legacyAddon) setParams(params ...string) {
	a.h.t.Helper()
	a.patch("kubectl", "spec: {override: {params: "+legacyParams(params)+"}}")
}

// waitPhase waits for a phase at the current generation, with a message that has each of the texts.
func (a legacyAddon) waitPhase(phase string, texts ...string) {
	a.h.t.Helper()
	a.h.eventually(a.name+" to be "+phase, func() error {
		object, err := a.read()
		if err != nil {
			return err
		}
		status, _, _ := unstructured.NestedMap(object.Object, "status")
		message, _ := status["message"].(string)
		if status["phase"] != phase || status["observedGeneration"] != object.GetGeneration() || len(missingFrom(message, texts)) > 0 {
			return fmt.Errorf("at generation %d its status is %v", object.GetGeneration(), status)
		}
		return nil
	})
}

func (a legacyAddon) waitHealthy(texts ...string) {
	a.h.t.Helper()
	a.waitPhase("Installed", texts...)
	a.wantField(".status.healthy", "true")
}

// legacySnapshot returns what kube-system and the legacy Addons hold, less what the cluster writes by itself.
func (h *harness) legacySnapshot() map[string]string {
	h.t.Helper()
	snapshot := map[string]string{}
	add := func(object unstructured.Unstructured, drop ...string) {
		kept := object.DeepCopy().Object
		kept["metadata"] = map[string]any{"labels": object.GetLabels(), "finalizers": object.GetFinalizers()}
		for _, field := range drop {
			unstructured.RemoveNestedField(kept, strings.Split(field, ".")...)
		}
		text, err := yaml.Marshal(kept)
		h.check(err)
		snapshot[object.GetKind()+" "+object.GetName()] = string(text)
	}
	for _, kind := range []string{"Deployment", "Service", "ConfigMap", "ServiceAccount", "PodDisruptionBudget", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"} {
		for _, object := range h.in("kube-system").list(kind, "") {
			if name := object.GetName(); strings.Contains(name, "dns") || strings.Contains(name, "metrics-server") {
				add(object, "status")
			}
		}
	}
	for _, object := range h.in(legacyNamespace).list(legacyKind, "") {
		add(object)
	}
	return snapshot
}

// legacyPods returns the names of the pods in kube-system that a selector picks, once there are n.
func (h *harness) legacyPods(selector string, n int) (names []string) {
	h.t.Helper()
	h.eventually(fmt.Sprintf("%d pods with %s", n, selector), func() error {
		names = nil
		for _, pod := range h.in("kube-system").list("Pod", selector) {
			names = append(names, pod.GetName())
		}
		if len(names) != n {
			return errors.New("there are " + strings.Join(names, ", "))
		}
		return nil
	})
	return names
}
