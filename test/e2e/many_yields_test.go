package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestVeryManyYieldedFieldsBlockNothingAndSurviveARestore(t *testing.T) {
	h := alone(t)
	h.startOperator()
	// With long keys, 800 fields outgrow what an annotation can hold.
	var keys, paths []string
	for i := range 40 {
		key := fmt.Sprint(strings.Repeat("k", 250), i)
		keys, paths = append(keys, key+": x"), append(paths, ".data."+key)
	}
	ignore := func(a *v1.Addon) {
		a.Spec.Ignore = []v1.IgnoreRule{{Target: v1.Target{Kind: "ConfigMap"}, Paths: paths}}
	}
	many := "{{ range until 20 }}\n---\n" + chartConfigMap(`"map-{{ . }}"`, strings.Join(keys, ", ")) + "{{ end }}"
	a, web := h.install(webChart().With(chartFiles{"templates/many.yaml": many}), ignore), h.object("Deployment", "web")
	web.scale("some-scaler", 2)
	a.waitYieldedFor(".spec.replicas", "ScaleSubresource")
	h.object("ConfigMap", "map-9").patch("someone", "data: {"+strings.Repeat("k", 250)+"9: theirs}")

	status := a.upgrade(withValues("colour: green")).Status
	wantSame(h, "the yielded fields", len(status.Yielded), 801)
	h.addonctl("rollback", a.name).wantCode(0)
	a.waitRolledBack()
	h.settle()

	// A backup tool drops the status, and the managers that show who has the count.
	backup := a.get()
	a.delete()
	a.waitGone()
	web.patch("velero", "metadata: {managedFields: [{}]}")
	h.createAddon(nil, func(restored *v1.Addon) { restored.Spec, restored.Annotations = backup.Spec, backup.Annotations })
	a.waitStalled("RolledBack")
	a.upgrade(withValues("colour: grey"))
	web.wantField(".spec.replicas", "2")
	h.object("ConfigMap", "map-9").wantField(".data."+strings.Repeat("k", 250)+"9", "theirs")
}
