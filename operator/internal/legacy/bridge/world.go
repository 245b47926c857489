package bridge

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/legacy"
)

// UpgradeName is the ConfigMap, in the default namespace, that says whether the cluster is being upgraded.
const UpgradeName = "pmk"

var (
	// ErrNoCRD means that the cluster does not serve legacy Addons.
	ErrNoCRD = errors.New("the cluster has no CRD " + legacy.CRDName)
	// ErrNoBallast means that it does not serve Ballast's.
	ErrNoBallast = errors.New("the cluster does not serve Ballast's Addons")
)

// World is the snapshot of the cluster that one pass works from.
type World struct {
	Legacy []legacy.Addon
	Links  []legacy.Link
	Strays []legacy.Stray
	// Addons holds every Ballast Addon, by name.
	Addons   map[string]*v1.Addon
	Operator legacy.Operator
	// Leaving is set while the legacy CRD or its namespace is being deleted.
	Leaving   bool
	Upgrading bool

	config  map[string][]byte
	secrets map[string]*corev1.Secret
}

// Secret returns the Secret that holds a Ballast Addon's secret params, or nil.
func (w *World) Secret(addon string) *corev1.Secret { return w.secrets[legacy.SecretName(addon)] }

// SecretVersion returns that Secret's resourceVersion, or "".
func (w *World) SecretVersion(addon string) string {
	if secret := w.Secret(addon); secret != nil {
		return secret.ResourceVersion
	}
	return ""
}

// Read reads the world from the API server. Any failure fails it all.
func (c *Cluster) Read(ctx context.Context) (*World, error) {
	w := &World{}
	// The CRD and the namespace are read last. They are marked for deletion before anything in them is, so a pass cannot mistake their
	// deletion for that of one legacy Addon.
	for _, read := range []func(context.Context, *World) error{c.readLegacy, c.readBallast, c.readSettings, c.readOperator, c.readLeaving} {
		if err := read(ctx, w); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (c *Cluster) readLegacy(ctx context.Context, w *World) error {
	list, err := c.dynamic.Resource(legacyAddons).Namespace(legacy.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		if errors.Is(c.readLeaving(ctx, w), ErrNoCRD) {
			return ErrNoCRD
		}
		return fmt.Errorf("listing legacy Addons: %w", err)
	}
	for i := range list.Items {
		w.Legacy = append(w.Legacy, legacy.Parse(&list.Items[i]))
	}
	return nil
}

func (c *Cluster) readBallast(ctx context.Context, w *World) error {
	addons, err := c.addons.List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return ErrNoBallast
	}
	if err != nil {
		return fmt.Errorf("listing Ballast's Addons: %w", err)
	}
	secrets, err := c.core.Secrets(c.namespace).List(ctx, metav1.ListOptions{LabelSelector: legacy.DrivenLabel})
	if err != nil {
		return fmt.Errorf("listing Secrets in %s: %w", c.namespace, err)
	}
	w.Addons = map[string]*v1.Addon{}
	w.secrets = map[string]*corev1.Secret{}
	for i, addon := range addons.Items {
		w.Addons[addon.Name] = &addons.Items[i]
	}
	for i, secret := range secrets.Items {
		w.secrets[secret.Name] = &secrets.Items[i]
	}
	return nil
}

func (c *Cluster) readSettings(ctx context.Context, w *World) error {
	config, configErr := find(ctx, c.core.Secrets(legacy.Namespace).Get, legacy.ConfigName)
	upgrade, upgradeErr := find(ctx, c.core.ConfigMaps(metav1.NamespaceDefault).Get, UpgradeName)
	types, typesErr := find(ctx, c.core.ConfigMaps(c.namespace).Get, legacy.TypesName)
	if config != nil {
		w.config = config.Data
	}
	if types == nil {
		types = &corev1.ConfigMap{}
	}
	w.Upgrading = upgrade != nil && upgrade.Data["upgrading"] == "true"
	w.Links, w.Strays = legacy.Pair(w.Legacy, types.Data, w.Addons)
	return errors.Join(configErr, upgradeErr, typesErr)
}

func (c *Cluster) readOperator(ctx context.Context, w *World) (err error) {
	if w.Operator.Deployment, err = find(ctx, c.apps.Deployments(legacy.Namespace).Get, legacy.OperatorName); err != nil {
		return err
	}
	pods, err := c.core.Pods(legacy.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the old operator's pods: %w", err)
	}
	w.Operator.Pods = pods.Items
	return nil
}

func (c *Cluster) readLeaving(ctx context.Context, w *World) error {
	crd, err := find(ctx, c.crds.CustomResourceDefinitions().Get, legacy.CRDName)
	if err != nil {
		return err
	}
	if crd == nil {
		return ErrNoCRD
	}
	namespace, err := find(ctx, c.core.Namespaces().Get, legacy.Namespace)
	w.Leaving = crd.DeletionTimestamp != nil || namespace == nil || namespace.DeletionTimestamp != nil
	return err
}
