package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

// firstRelease reads a file that the programs of release c32bcea wrote, without the metadata that a server assigns. None may ever change.
//
// They are about one addon, whose values come from a Secret, whose Job has expired and whose replica count is an autoscaler's.
// It was upgraded to colour: bad, and then rolled back to revision 1. Its repository is gone.
func (h *harness) firstRelease(name string) []byte {
	h.t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "first-release", name))
	h.check(err)
	return data
}

// restoreFirstRelease creates the sample's Addon, with its status, and then its revisions and objects.
func (h *harness) restoreFirstRelease() {
	h.t.Helper()
	var objects []*unstructured.Unstructured
	h.check(json.Unmarshal(h.firstRelease("objects.json"), &objects))
	addon, status := objects[0], objects[0].Object["status"].(map[string]any)
	h.check(h.Client.Create(h.ctx, addon))
	status["observedGeneration"] = addon.GetGeneration()
	addon.Object["status"] = status
	h.check(h.Client.Status().Update(h.ctx, addon))
	for _, object := range objects[1:] {
		if annotations := object.GetAnnotations(); annotations["ballast.sh/addon-uid"] != "" {
			annotations["ballast.sh/addon-uid"] = string(addon.GetUID())
			object.SetAnnotations(annotations)
		}
		// Whoever creates an object takes all its fields, so their managers are put back afterwards.
		managers := object.Object["metadata"].(map[string]any)["managedFields"]
		h.check(h.Client.Create(h.ctx, object))
		patch := h.marshal(map[string]any{"metadata": map[string]any{"managedFields": managers}})
		h.check(h.Client.Patch(h.ctx, object, client.RawPatch(types.MergePatchType, patch)))
	}
}

func TestWhatTheFirstReleaseStoredStillOpens(t *testing.T) {
	h := isolated(t).in("sample")
	h.kubectl("create", "namespace", "sample")
	operator := h.startOperator() // It creates the CRDs and its own namespace.
	operator.stop()
	h.kubectl("delete", "addonhistories", "--all", "--namespace", ballast.Namespace)
	h.restoreFirstRelease()
	h.check(os.WriteFile(operator.eventsFile(), h.firstRelease("events.db"), 0o600))
	h.object("Deployment", "web").waitField(".status.availableReplicas", "4")

	mark := h.mark()
	operator.start()
	addon, settings := h.addon("sample"), h.object("ConfigMap", "web")
	addon.waitEvents(store.Recovered, 1)
	addon.waitRolledBack()
	h.wantNoObjectWrites(mark)

	var want []store.Event
	h.check(json.Unmarshal(h.firstRelease("events.json"), &want))
	got := h.addonctl("history", "--verbose", "--limit=0", "-o", "json").wantCode(0).events()
	wantSame(h, "the history", string(h.marshal(got[:len(want)])), string(h.marshal(want)))

	// It is repaired, and its archive takes new values.
	settings.patch("kubectl-edit", "data: {colour: blue}")
	settings.waitField(".data.colour", "red")
	addon.upgrade(withValues("colour: worse"))
	settings.wantField(".data.colour", "worse")

	// A revision of that release has no copy of its sources, and can still be restored and held.
	h.addonctl("rollback", addon.name, "--to=1").wantCode(0)
	h.valuesIn("Secret", "shape", "values.yaml", "shape: square")
	settings.waitField(".data", `{"colour":"red","shape":"square"}`)
	h.object("Deployment", "web").wantField(".spec.replicas", "4")
}

func (h *harness) marshal(value any) []byte {
	h.t.Helper()
	data, err := json.Marshal(value)
	h.check(err)
	return data
}

func TestInstallSettingsOfFormat1AreStillRead(t *testing.T) {
	h := exclusive(t)
	h.apply("addonctl", string(h.firstRelease("install-settings.yaml")))
	h.addonctl("install", "-o", "yaml", "--operator-namespace", h.namespace).wantCode(0).wantOutput(
		"image: registry.example.com/ballast:v1", "value: http://proxy.example.com:3128", "path: /data/ballast")
}
