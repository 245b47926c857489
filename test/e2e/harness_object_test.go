package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/test/internal/cluster"
)

var conflictRetries = wait.Backoff{Steps: 100, Duration: 20 * time.Millisecond, Jitter: 1}

// testObject is a handle on one object. Each write takes the name of the field manager that makes it.
type testObject struct {
	h          *harness
	kind, name string
}

// object returns a handle on an object in the namespace, or a cluster-scoped one, which need not exist.
// The kind is as in Deployment, or Widget.example.com where the group matters.
func (h *harness) object(kind, name string) *testObject {
	return &testObject{h: h, kind: kind, name: name}
}

// apply sends a YAML manifest by server-side apply, with force. Objects without a namespace get the view's.
func (h *harness) apply(manager, manifest string) {
	h.t.Helper()
	// A kind whose CRD was applied a moment ago may not be served yet.
	h.check(retry.OnError(conflictRetries, meta.IsNoMatchError, func() error {
		return h.Apply(h.ctx, manager, h.namespace, manifest)
	}))
}

// create posts each object of a YAML manifest, as an installer without server-side apply does.
func (h *harness) create(manager, manifest string) {
	h.t.Helper()
	objects, err := cluster.Parse(manifest)
	h.check(err)
	for _, object := range objects {
		h.check(retry.OnError(conflictRetries, meta.IsNoMatchError, func() error {
			resource, err := h.ResourceOf(object, h.namespace)
			if err == nil {
				_, err = resource.Create(h.ctx, object, metav1.CreateOptions{FieldManager: manager})
			}
			return err
		}))
	}
}

// valuesIn writes one key of a Secret or a ConfigMap.
func (h *harness) valuesIn(kind, name, key, text string) {
	h.t.Helper()
	field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind]
	h.apply("user", fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata: {name: %s}\n%s: {%s: %+q}", kind, name, field, key, text))
}

// list returns the namespace's objects of a kind that match a label selector, which may be empty.
func (h *harness) list(kind, selector string) []unstructured.Unstructured {
	h.t.Helper()
	list, err := h.object(kind, "").client().List(h.ctx, metav1.ListOptions{LabelSelector: selector})
	h.check(err)
	return list.Items
}

// podNames lists the namespace's pods that match a selector and are not on their way out.
func (h *harness) podNames(selector string) (names []string) {
	h.t.Helper()
	for _, pod := range h.list("Pod", selector) {
		if pod.GetDeletionTimestamp() == nil {
			names = append(names, pod.GetName())
		}
	}
	slices.Sort(names)
	return names
}

func (o *testObject) String() string { return o.kind + " " + o.name }

func (o *testObject) client() dynamic.ResourceInterface {
	o.h.t.Helper()
	resource, err := o.h.Resource(o.kind, o.h.namespace)
	o.h.check(err)
	return resource
}

func (o *testObject) read() (*unstructured.Unstructured, error) {
	resource, err := o.h.Resource(o.kind, o.h.namespace)
	if err != nil {
		return nil, err
	}
	return resource.Get(o.h.ctx, o.name, metav1.GetOptions{})
}

func (o *testObject) get() *unstructured.Unstructured {
	o.h.t.Helper()
	object, err := o.read()
	if err != nil {
		o.h.fail("get %v: %v", o, err)
	}
	return object
}

// into reads the object into a typed one, such as *appsv1.Deployment.
func (o *testObject) into(typed runtime.Object) {
	o.h.t.Helper()
	o.h.check(runtime.DefaultUnstructuredConverter.FromUnstructured(o.get().Object, typed))
}

func (o *testObject) exists() bool {
	o.h.t.Helper()
	_, err := o.read()
	if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		o.h.check(err)
	}
	return err == nil
}

func (o *testObject) waitExists() {
	o.h.t.Helper()
	o.h.eventually(o.String()+" to exist", func() error {
		_, err := o.read()
		return err
	})
}

func (o *testObject) waitGone() {
	o.h.t.Helper()
	o.h.eventually(o.String()+" to be gone", func() error {
		_, err := o.read()
		if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			return nil
		}
		return errors.Join(errors.New("it is still there"), err)
	})
}

// field prints a JSONPath as kubectl does, as in field(".spec.containers[0].image"). An absent field is "".
func (o *testObject) field(path string) string {
	o.h.t.Helper()
	value, err := o.readField(path)
	if err != nil {
		o.h.fail("read %s of %v: %v", path, o, err)
	}
	return value
}

// hasField is a condition for eventually.
func (o *testObject) hasField(path, want string) error {
	got, err := o.readField(path)
	if err != nil {
		return fmt.Errorf("read %s of %v: %w", path, o, err)
	}
	if got != want {
		return fmt.Errorf("%s of %v is %q, want %q", path, o, got, want)
	}
	return nil
}

// wantField fails the test unless the field has this value now.
func (o *testObject) wantField(path, want string) {
	o.h.t.Helper()
	if err := o.hasField(path, want); err != nil {
		o.h.fail("%v", err)
	}
}

// waitField waits until the object exists and the field has this value.
func (o *testObject) waitField(path, want string) {
	o.h.t.Helper()
	o.h.eventually(fmt.Sprintf("%s of %v to be %q", path, o, want), func() error { return o.hasField(path, want) })
}

func (o *testObject) readField(path string) (string, error) {
	object, err := o.read()
	if err != nil {
		return "", err
	}
	template := jsonpath.New(path).AllowMissingKeys(true)
	if err := template.Parse("{" + path + "}"); err != nil {
		return "", err
	}
	var value strings.Builder
	err = template.Execute(&value, object.Object)
	return value.String(), err
}

// patch takes YAML or JSON: a list is a JSON patch, and a map is a strategic merge patch,
// or a plain merge patch for a custom resource.
func (o *testObject) patch(manager, patch string, subresource ...string) {
	o.h.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	o.h.check(err)
	kind := types.StrategicMergePatchType
	if data[0] == '[' {
		kind = types.JSONPatchType
	}
	options := metav1.PatchOptions{FieldManager: manager}
	_, err = o.client().Patch(o.h.ctx, o.name, kind, data, options, subresource...)
	if apierrors.IsUnsupportedMediaType(err) {
		_, err = o.client().Patch(o.h.ctx, o.name, types.MergePatchType, data, options, subresource...)
	}
	o.h.check(err)
}

// edit reads the object, changes it and puts it back whole.
func (o *testObject) edit(manager string, change func(*unstructured.Unstructured)) {
	o.h.t.Helper()
	o.h.check(retry.RetryOnConflict(conflictRetries, func() error {
		object := o.get()
		change(object)
		_, err := o.client().Update(o.h.ctx, object, metav1.UpdateOptions{FieldManager: manager})
		return err
	}))
}

// delete does not wait; waitGone does.
func (o *testObject) delete() {
	o.h.t.Helper()
	o.h.check(o.client().Delete(o.h.ctx, o.name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}
