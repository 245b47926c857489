// Package bootstrap creates or upgrades a CRD, for the operator and for addonctl install. The operator's controllers are in a package
// of their own, so that addonctl does not link controller-runtime, which takes time to initialise.
package bootstrap

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/field"
)

// schemaAnnotation marks the CRD with a number that rises with every change to it.
const schemaAnnotation = "ballast.sh/schema-revision"

// Outcome says what EnsureCRD did.
type Outcome string

// The outcomes. Newer means that the cluster's CRD is newer than the manifest, and was kept.
const (
	Created   Outcome = "created"
	Upgraded  Outcome = "upgraded"
	Unchanged Outcome = "unchanged"
	Newer     Outcome = "newer"
)

// EnsureCRD creates or upgrades the CRD in manifest, and waits until it is served.
// It never downgrades one: the API server would drop the newer fields from every Addon.
func EnsureCRD(ctx context.Context, config *rest.Config, manifest []byte) (Outcome, error) {
	var want apiextensions.CustomResourceDefinition
	if err := yaml.Unmarshal(manifest, &want); err != nil {
		return "", fmt.Errorf("reading the built-in CRD: %w", err)
	}
	client, err := crdclient.NewForConfig(config)
	if err != nil {
		return "", fmt.Errorf("making a client for CRDs: %w", err)
	}
	crds := client.CustomResourceDefinitions()
	var live *apiextensions.CustomResourceDefinition
	var outcome Outcome
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		live, outcome, err = writeCRD(ctx, crds, &want)
		return err
	})
	if err == nil && !served(live) {
		err = awaitCRD(ctx, crds, want.Name)
	}
	if err != nil {
		return "", fmt.Errorf("ensuring CustomResourceDefinition %s: %w", want.Name, err)
	}
	return outcome, nil
}

func raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

func writeCRD(ctx context.Context, crds crdclient.CustomResourceDefinitionInterface,
	want *apiextensions.CustomResourceDefinition,
) (*apiextensions.CustomResourceDefinition, Outcome, error) {
	live, err := crds.Get(ctx, want.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		live, err = crds.Create(ctx, want, metav1.CreateOptions{FieldManager: field.Manager})
		return live, Created, err
	case err != nil:
		return nil, "", err
	case SchemaRevision(live) > SchemaRevision(want):
		return live, Newer, nil
	case SchemaRevision(live) == SchemaRevision(want):
		return live, Unchanged, nil
	}
	live.Spec = want.Spec
	for key, value := range want.Annotations {
		metav1.SetMetaDataAnnotation(&live.ObjectMeta, key, value)
	}
	live, err = crds.Update(ctx, live, metav1.UpdateOptions{FieldManager: field.Manager})
	return live, Upgraded, err
}

// SchemaRevision says how new an Addon CRD is. It is 0 for one without a readable marker.
func SchemaRevision(crd metav1.Object) int {
	revision, _ := strconv.Atoi(crd.GetAnnotations()[schemaAnnotation])
	return revision
}

// served is also true for a CRD that is being deleted: the controller has to run to remove its Addons' finalizers.
func served(crd *apiextensions.CustomResourceDefinition) bool {
	return apihelpers.IsCRDConditionTrue(crd, apiextensions.Established)
}

func awaitCRD(ctx context.Context, crds crdclient.CustomResourceDefinitionInterface, name string) error {
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, false, func(ctx context.Context) (bool, error) {
		live, err := crds.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		if names := apihelpers.FindCRDCondition(live, apiextensions.NamesAccepted); names != nil && names.Status == apiextensions.ConditionFalse {
			return false, fmt.Errorf("its names were refused: %s", names.Message)
		}
		return served(live), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for it to be established: %w", err)
	}
	return nil
}
