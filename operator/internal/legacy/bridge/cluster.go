package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/legacy"
)

// Manager is the field manager of the bridge's writes, and of a migration's.
const Manager = "ballast-bridge"

var legacyAddons = legacy.GroupVersion.WithResource("addons")

// Cluster is the bridge's client. `addonctl migrate` uses it too, so that its plan matches what the bridge does.
type Cluster struct {
	config    *rest.Config
	namespace string

	addons  *kube.AddonClient
	core    coreclient.CoreV1Interface
	apps    appsclient.AppsV1Interface
	crds    crdclient.CustomResourceDefinitionsGetter
	dynamic dynamic.Interface
}

// Connect sends no request. The namespace is the operator's.
func Connect(config *rest.Config, namespace string) (*Cluster, error) {
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{config: config, namespace: namespace}
	var errs [5]error
	c.addons, errs[0] = kube.NewAddonClient(config, shared)
	c.core, errs[1] = coreclient.NewForConfigAndClient(config, shared)
	c.apps, errs[2] = appsclient.NewForConfigAndClient(config, shared)
	c.crds, errs[3] = crdclient.NewForConfigAndClient(config, shared)
	c.dynamic, errs[4] = dynamic.NewForConfigAndClient(config, shared)
	return c, errors.Join(errs[:]...)
}

// find gets an object. It returns nil only if the API server says that this object does not exist, and not for any other 404.
func find[T any](ctx context.Context, get func(context.Context, string, metav1.GetOptions) (*T, error), name string) (*T, error) {
	object, err := get(ctx, name, metav1.GetOptions{})
	if kube.Gone(err, name) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return object, nil
}

// DeleteAddon deletes a Ballast Addon under the given policy. One that has gone already is no error.
func (c *Cluster) DeleteAddon(ctx context.Context, addon *v1.Addon, policy v1.DeletionPolicy) (err error) {
	// The finalizer is set with the policy, or the deletion could overtake the controller's doing so.
	wanted := policy == v1.DeletionDelete
	if addon.Spec.DeletionPolicy != policy || slices.Contains(addon.Finalizers, v1.Finalizer) != wanted {
		addon = addon.DeepCopy()
		addon.Spec.DeletionPolicy = policy
		addon.Finalizers = withFinalizer(addon.Finalizers, v1.Finalizer, wanted)
		_, err = c.addons.Update(ctx, addon, metav1.UpdateOptions{FieldManager: Manager})
	}
	if err == nil {
		err = c.addons.Delete(ctx, addon.Name, *metav1.NewPreconditionDeleteOptions(string(addon.UID)))
	}
	if err != nil && !kube.Gone(err, addon.Name) {
		return fmt.Errorf("deleting the Ballast Addon %s: %w", addon.Name, err)
	}
	return nil
}

// DeleteSecret deletes the Secret that holds a Ballast Addon's secret params, if there is one.
func (c *Cluster) DeleteSecret(ctx context.Context, secret *corev1.Secret) error {
	if secret == nil {
		return nil
	}
	if err := c.core.Secrets(c.namespace).Delete(ctx, secret.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting Secret %s: %w", secret.Name, err)
	}
	return nil
}

// SetStatus writes a legacy Addon's status, if it differs. Fields that Ballast does not know stay.
func (c *Cluster) SetStatus(ctx context.Context, a legacy.Addon, status legacy.Status) error {
	if status == a.Status {
		return nil
	}
	err := c.patchLegacy(ctx, a, field.Tree{
		"metadata": field.Tree{"uid": a.UID},
		"status": field.Tree{
			"phase": orNull(status.Phase), "healthy": orNull(status.Healthy),
			"message": orNull(status.Message), "observedGeneration": orNull(status.ObservedGeneration),
		},
	}, "status")
	if err != nil {
		return fmt.Errorf("writing the status of legacy Addon %s: %w", a.Name, err)
	}
	return nil
}

// setFinalizer uses the old operator's own finalizer, so that it can carry on after an undo.
func (c *Cluster) setFinalizer(ctx context.Context, a legacy.Addon, wanted bool) error {
	if slices.Contains(a.Finalizers, legacy.Finalizer) == wanted {
		return nil
	}
	finalizers := withFinalizer(a.Finalizers, legacy.Finalizer, wanted)
	err := c.patchLegacy(ctx, a, field.Tree{"metadata": field.Tree{"resourceVersion": a.ResourceVersion, "finalizers": finalizers}})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("writing the finalizers of legacy Addon %s: %w", a.Name, err)
	}
	return nil
}

func (c *Cluster) patchLegacy(ctx context.Context, a legacy.Addon, patch field.Tree, subresources ...string) error {
	_, err := c.dynamic.Resource(legacyAddons).Namespace(a.Namespace).
		Patch(ctx, a.Name, types.MergePatchType, field.JSON(patch), metav1.PatchOptions{FieldManager: Manager}, subresources...)
	return err
}

func withFinalizer(finalizers []string, name string, wanted bool) []string {
	finalizers = slices.DeleteFunc(slices.Clone(finalizers), func(f string) bool { return f == name })
	if wanted {
		finalizers = append(finalizers, name)
	}
	return finalizers
}

// orNull makes a merge patch remove a zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
