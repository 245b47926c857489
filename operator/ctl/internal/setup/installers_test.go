package setup

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestInstallTakesOverFromEveryInstallerThatAnAdoptionDoes(t *testing.T) {
	for manager, want := range map[string]bool{
		"helm": true, "kubectl-client-side-apply": true, "kustomize-controller": true, "argocd-controller": true,
		"argocd-application-controller": true, "kubectl-replace": true, "before-first-apply": true,
		"kubectl-edit": false, "kube-controller-manager": false, "manager": false, fieldManager: false,
	} {
		live := &unstructured.Unstructured{}
		live.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate}})
		if got := installersOf(live).Has(manager); got != want {
			t.Errorf("%s is taken over: %t, want %t", manager, got, want)
		}
	}
}
