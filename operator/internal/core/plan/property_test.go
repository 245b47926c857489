package plan

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/store"
)

const resourcesPath = `.spec.template.spec.containers[name="web"].resources`

var ownVariable, _ = field.Parse(`.spec.template.spec.containers[name="web"].env[name="OWN"]`)

// world is an addon of one Deployment, and all that may happen to it.
type world struct {
	server

	desired Desired
	hpa     bool
	// scaled is set while the count is one that a scaler wrote which is neither kubectl nor, perhaps, an HPA.
	scaled bool
	state  store.State
	now    time.Time
}

func (w *world) upgrade(t *rapid.T) {
	replicas := rapid.SampledFrom([]string{"", `"replicas":1,`, `"replicas":2,`}).Draw(t, "replicas")
	resources := rapid.SampledFrom([]string{"", `"resources":{},`, `"resources":{"requests":{"cpu":"1000m"}},`}).Draw(t, "resources")
	env := rapid.SampledFrom([]string{"", `"env":[{"name":"OWN","value":"a"}],`}).Draw(t, "env")
	annotations := rapid.SampledFrom([]string{"", `"annotations":{"own":"a"},`}).Draw(t, "annotations")
	manifest := fmt.Sprintf(`{"metadata":{%s"name":"web","namespace":"ns"},"spec":{%s"template":{"spec":{"containers":[{%s"name":"web","image":"web:%d"}]}}}}`,
		annotations, replicas, resources+env, rapid.IntRange(1, 3).Draw(t, "image"))
	if earlier := w.desired.Objects; earlier != nil {
		w.desired.Previous = func(v1.ObjectRef) field.Tree { return earlier[0].Tree() }
	}
	w.desired.Objects, w.desired.Mode = []object.Manifest{{ID: webID, JSON: []byte(manifest)}}, Roll
	w.state = w.state.Fold(store.Event{Type: store.RevisionStarted})
}

func (w *world) actions() map[string]func(*rapid.T) {
	container := func(manager string, change func(*corev1.Container)) {
		w.edit(manager, "", func(d *appsv1.Deployment) { change(&d.Spec.Template.Spec.Containers[0]) })
	}
	return map[string]func(*rapid.T){
		"upgrade": w.upgrade,
		"wait": func(t *rapid.T) {
			w.now = w.now.Add(time.Duration(rapid.IntRange(1, 90).Draw(t, "minutes")) * time.Minute)
		},
		"hpa": func(*rapid.T) { w.hpa, w.scaled = !w.hpa, false },
		"ignore": func(*rapid.T) {
			w.desired.Ignore, _ = ownership.ParseRules([]v1.IgnoreRule{{Paths: []string{resourcesPath}}}[len(w.desired.Ignore):])
		},
		"scale": func(t *rapid.T) {
			manager := rapid.SampledFrom([]string{"scaler", "kubectl"}).Draw(t, "manager")
			_, known := w.yield(".spec.replicas")
			w.scaled = manager == "scaler" && (!known || w.scaled)
			w.edit(manager, "scale", func(d *appsv1.Deployment) { *d.Spec.Replicas += 2 })
		},
		"set image": func(*rapid.T) { container("rival", func(c *corev1.Container) { c.Image += "x" }) },
		"resize": func(*rapid.T) {
			container("resizer", func(c *corev1.Container) {
				c.Resources.Requests = corev1.ResourceList{"cpu": *resource.NewQuantity(int64(w.version), resource.DecimalSI)}
			})
		},
		"add env": func(*rapid.T) {
			container("injector", func(c *corev1.Container) { c.Env = []corev1.EnvVar{{Name: "A"}} })
		},
		"restore":     func(*rapid.T) { w.restore("backup") },
		"admit":       func(*rapid.T) { w.annotateAtAdmission("admitted") },
		"strip label": func(*rapid.T) { w.edit("rival", "", func(d *appsv1.Deployment) { d.Labels = nil }) },
		"delete":      func(*rapid.T) { w.stored = nil },
		"":            w.reconcile,
	}
}

func (w *world) yield(path string) (store.Yield, bool) {
	for _, yield := range w.state.Yields {
		if yield.Path == path {
			return yield, true
		}
	}
	return store.Yield{}, false
}

// plan answers the plan's questions, and counts them.
func (w *world) plan() (step Step, questions int) {
	seen := &Observed{Observation: object.Observation{Presence: object.Present, Object: w.live}, DryRuns: map[string]DryRunResult{}}
	if w.stored == nil {
		seen.Presence = object.Absent
	}
	live := Cluster{Objects: map[v1.ObjectRef]*Observed{webID.ObjectRef: seen}}
	if w.hpa {
		live.Autoscalers = []ownership.Autoscaler{{Reason: ownership.HPA, Target: webID.ObjectRef}}
	}
	for ; ; questions++ {
		if step = For(w.desired, live, w.state, w.now)[0]; step.Action != DryRun {
			return step, questions
		}
		seen.DryRuns[step.Sent] = DryRunResult{Applied: w.dryRun(step)}
	}
}

// reconcile makes a pass, and checks both properties.
func (w *world) reconcile(t *rapid.T) {
	w.now = w.now.Add(time.Minute) // past every rate limit
	before := w.live
	step, _ := w.plan()
	events := step.Notes
	if step.Action.Writes() {
		w.write(step)
		step.Outcome.Memo.Record = Remember(w.desired.Mask, w.desired.Revision, step, w.live)
		events = append(events, step.Outcome)
	}
	for _, event := range events {
		event.Time = w.now
		w.state = w.state.Fold(event)
	}
	w.desired.Mode = Repair

	if before != nil && (w.hpa || w.scaled) && before.Scale.Count != w.live.Scale.Count {
		t.Fatalf("the count went from %d to %d", before.Scale.Count, w.live.Scale.Count)
	}
	if len(w.desired.Ignore) > 0 && step.Action == Update {
		path := w.desired.Ignore[0].Path
		was, _ := field.Get(before.Tree(), path)
		if is, _ := field.Get(w.live.Tree(), path); !reflect.DeepEqual(was, is) || field.Has(step.Body(), path) {
			t.Fatalf("the ignored resources went from %v to %v, by %s", was, is, field.JSON(step.Body()))
		}
	}
	if !field.Has(w.desired.Objects[0].Tree(), ownVariable) && field.Has(w.live.Tree(), ownVariable) {
		t.Fatalf("a variable that the chart has dropped is still in %s", w.live.JSON)
	}
	if admitted := field.Named("metadata", "annotations", "admitted"); step.Action == Update && field.Has(before.Tree(), admitted) {
		if !field.Has(w.live.Tree(), admitted) {
			t.Fatalf("an annotation that admission added was removed by %s", field.JSON(step.Body()))
		}
	}
	if again, questions := w.plan(); again.Action != None || step.Action == Update && questions > 1 {
		t.Fatalf("after %+v it plans %+v, with %d dry runs", step.Outcome, again.Outcome, questions)
	}
}

func TestPlanNeverWritesAYieldedFieldAndThenPlansNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{server: server{t: t}, desired: Desired{Addon: "web", Spec: &v1.AddonSpec{}}, now: time.Unix(1e9, 0)}
		w.upgrade(t)
		t.Repeat(w.actions())
	})
}
