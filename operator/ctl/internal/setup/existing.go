package setup

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// existing is the install that a cluster has now.
type existing struct {
	// image is the operator's, and is empty if there is no operator.
	image string
	// foreign means that something other than addonctl installed the operator.
	foreign bool
	// helm is set if that was Helm, with Ballast's own chart.
	helm *helmRelease
}

func findExisting(ctx context.Context, conn *cluster.Conn) (existing, error) {
	if err := checkNamespace(ctx, conn); err != nil {
		return existing{}, err
	}
	operator, err := conn.Operator(ctx)
	if operator == nil || !isBallasts(operator) {
		return existing{}, err
	}
	found := existing{
		image:   operator.Spec.Template.Spec.Containers[0].Image,
		foreign: operator.Labels[managedByLabel] != fieldManager,
	}
	if found.foreign {
		found.helm, err = findHelmRelease(ctx, conn, operator.Annotations["meta.helm.sh/release-name"])
	}
	return found, err
}

// checkNamespace refuses a second install: operators in two namespaces would not share a lease, and would both write.
func checkNamespace(ctx context.Context, conn *cluster.Conn) error {
	binding, err := conn.Kube.RbacV1().ClusterRoleBindings().Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("looking for an earlier install: %w", err)
	case !isBallasts(binding):
		return nil
	}
	for _, subject := range binding.Subjects {
		if subject.Kind == "ServiceAccount" && subject.Name == name && subject.Namespace != conn.Namespace {
			return exit.No.Errorf("this cluster's Ballast is in the namespace %s: give --operator-namespace %[1]s", subject.Namespace)
		}
	}
	return nil
}

// settings returns the last install's, also after an uninstall.
func (e existing) settings(ctx context.Context, conn *cluster.Conn) (Settings, error) {
	if e.helm != nil {
		return e.helm.settings, nil
	}
	record, err := conn.Kube.CoreV1().ConfigMaps(conn.Namespace).Get(ctx, recordName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && e.image == "":
		return noSettings(), nil
	case apierrors.IsNotFound(err):
		return nil, exit.No.Errorf("the settings of the running operator were not recorded: give them all again, with --reset-values")
	case err != nil:
		return nil, fmt.Errorf("reading the last install's settings: %w", err)
	}
	settings, err := decodeRecord(record.Data)
	if err != nil {
		return nil, exit.No.Errorf("reading the last install's settings from ConfigMap %s/%s: %w\n--reset-values starts from the defaults",
			conn.Namespace, recordName, err)
	}
	return settings, nil
}

// checkOwner keeps addonctl from fighting the tool that installed the operator.
func (e existing) checkOwner(namespace string) error {
	switch {
	case e.helm != nil:
		return exit.No.Errorf("the operator belongs to the Helm release %s/%s: use `helm upgrade`, or give --adopt to take it over with its settings",
			namespace, e.helm.name)
	case e.foreign:
		return exit.No.Errorf("addonctl did not install Deployment %s/%s: upgrade it with the tool that did, or give --adopt to take it over",
			namespace, name)
	}
	return nil
}
