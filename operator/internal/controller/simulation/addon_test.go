package simulation

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// addon is one name in a world, as its user deals with it. Its Addon may be deleted and made again.
type addon struct {
	*world
	release
	model

	id, password, pod, stuckPod, hpa object.ID
	// ailment is what is wrong with its pods, through no fault of a revision.
	ailment ailment
	seen    sighting
	// asked counts the questions to each address, and blips has the addresses whose next answer is wrong.
	asked map[string]int
	blips map[string]bool
	// requests and ownWrites count the operator's for this addon.
	requests, ownWrites int
	// decoded is the Addon as it was last read, from that stored version.
	decoded     *v1.Addon
	decodedFrom *stored
}

func addonID(name string) object.ID { return object.Named("ballast.sh/v1", "Addon", "", name) }

func newAddon(w *world, name string) *addon {
	a := &addon{
		world: w, release: releaseOf(name), model: newModel(),
		asked: map[string]int{}, blips: map[string]bool{},
		id: addonID(name), password: object.Core("Secret", namespace, name+"-password"),
		pod: object.Core("Pod", namespace, name+"-0"), stuckPod: object.Core("Pod", namespace, name+"-1"),
		hpa: object.Named("autoscaling/v1", "HorizontalPodAutoscaler", namespace, name),
	}
	a.spec = v1.AddonSpec{
		Chart: v1.Chart{Name: "app", Repository: "oci://registry.example.com"}, Namespace: namespace, Timeout: &metav1.Duration{Duration: timeout},
		ValuesFrom: []v1.ValuesSource{{Kind: "Secret", Name: a.password.Name, Key: "password", TargetPath: "password"}},
	}
	a.put(a.password, field.Tree{})
	a.setPassword("password-0")
	return a
}

func (a *addon) logf(format string, args ...any) { a.world.logf(a.name+": "+format, args...) }

func (a *addon) failf(format string, args ...any) { a.world.failf(a.name+": "+format, args...) }

func (a *addon) others() []*addon {
	return slices.DeleteFunc(slices.Clone(a.addons), func(other *addon) bool { return other == a })
}

func (a *addon) exists() bool { return a.objects[a.id] != nil }

// installed reports whether the Addon exists, and is not being deleted.
func (a *addon) installed() bool { return a.exists() && !isDeleting(a.get(a.id)) }

// resource returns the Addon, which is empty if there is none. The caller must not change it.
func (a *addon) resource() *v1.Addon {
	current := a.objects[a.id]
	if current == nil {
		return &v1.Addon{}
	}
	if current != a.decodedFrom {
		a.decoded = &v1.Addon{}
		a.decodedFrom = current
		must(0, json.Unmarshal(current.json, a.decoded))
	}
	return a.decoded
}

func (a *addon) status() v1.AddonStatus { return a.resource().Status }

// condition returns an empty one if the status lacks it.
func (a *addon) condition(kind string) metav1.Condition {
	if found := meta.FindStatusCondition(a.status().Conditions, kind); found != nil {
		return *found
	}
	return metav1.Condition{}
}

func (a *addon) says(condition string) bool {
	return a.condition(condition).Status == metav1.ConditionTrue
}

// reason is that of the condition Ready.
func (a *addon) reason() string { return a.condition(v1.ConditionReady).Reason }

func (a *addon) values() (v values) {
	if a.spec.Values != nil {
		must(0, json.Unmarshal(a.spec.Values.Raw, &v))
	}
	return v
}

func (a *addon) image() string { return imageOf(a.get(a.deployment)) }

func colourOf(settings field.Tree) string { return field.At[string](settings, "data", "colour") }

func (a *addon) hasCurrentPassword() bool {
	return field.At[string](a.get(a.login), "data", "password") == field.At[string](a.get(a.password), "data", "password")
}

// labelOf names the addon that an object is marked as belonging to, if any.
func labelOf(tree field.Tree) string {
	return field.At[string](tree, "metadata", "labels", v1.AddonLabel)
}

// editAddon makes the Addon from its last spec, if there is none.
func (a *addon) editAddon(change func(*v1.Addon)) {
	if !a.exists() {
		a.restoreLabel()
	}
	next := a.resource().DeepCopy()
	next.Spec = *a.spec.DeepCopy()
	change(next)
	a.spec = next.Spec
	a.put(a.id, decode(field.JSON(next)))
}

func (a *addon) editSpec(change func(*v1.AddonSpec)) {
	a.onlyImage = ""
	a.editAddon(func(next *v1.Addon) { change(&next.Spec) })
}

func (a *addon) setValues(v values) {
	a.logf("the values become %+v", v)
	a.editSpec(func(spec *v1.AddonSpec) { spec.Values = &runtime.RawExtension{Raw: field.JSON(v)} })
}

func (a *addon) editValues(change func(*values)) {
	v := a.values()
	change(&v)
	a.setValues(v)
}

func (a *addon) setDependencies(dependencies ...*addon) {
	var dependsOn []v1.Dependency
	for _, dependency := range dependencies {
		dependsOn = append(dependsOn, v1.Dependency{Name: dependency.name})
	}
	a.logf("it depends on %v", dependsOn)
	a.editSpec(func(spec *v1.AddonSpec) { spec.DependsOn = dependsOn })
}

func (a *addon) setDeletionPolicy(policy v1.DeletionPolicy) {
	a.logf("deletionPolicy becomes %s", policy)
	a.editSpec(func(spec *v1.AddonSpec) { spec.DeletionPolicy = policy })
}

func (a *addon) annotate(key, value string) {
	a.logf("%s becomes %q", key, value)
	if key == v1.SuspendAnnotation {
		a.suspendedUntil = time.Time{}
	}
	a.editAddon(func(next *v1.Addon) { metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value) })
}

func (a *addon) askForRollback(to int64) {
	a.onlyImage = ""
	a.owedRevision = 0
	a.annotate(v1.RollbackAnnotation, fmt.Sprintf("%s@%d/%d", a.unique("token"), a.resource().Generation, to))
}

func (a *addon) rollbackIsPending() bool {
	return a.isPending(v1.RollbackAnnotation, a.status().Acknowledged.Rollback)
}

// isPending reports whether a request's annotation has another token than the one that was acknowledged.
func (a *addon) isPending(annotation, acknowledged string) bool {
	token := a.resource().Annotations[annotation]
	return token != "" && token != acknowledged
}

func (a *addon) setPassword(password string) {
	a.edit(a.password, "", func(secret field.Tree) {
		secret["data"] = field.Tree{"password": base64.StdEncoding.EncodeToString([]byte(password))}
	})
}

func (a *addon) setImageAs(manager, image string) {
	a.edit(a.deployment, manager, func(deployment field.Tree) {
		field.At[[]any](deployment, "spec", "template", "spec", "containers")[0].(field.Tree)["image"] = image
	})
}

func (a *addon) setColourAs(manager, colour string) {
	a.edit(a.settings, manager, func(settings field.Tree) { settings["data"] = field.Tree{"colour": colour} })
}

func (a *addon) scaleAs(manager string, count int) {
	a.edit(a.deployment, manager+"/scale", func(deployment field.Tree) { field.Set(deployment, object.Replicas, int64(count)) })
}
