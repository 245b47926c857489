package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ballast.sh/ballast/store"
)

func TestAnAddonCannotBeDeletedAheadOfItsFinalizer(t *testing.T) {
	h := exclusive(t)
	operator := h.installOperator()
	operator.start()
	a := h.install(chartOf(chartSetting))
	operator.stop()
	a.update(withSpec("deletionPolicy: Delete"))
	h.eventually("the deletion to be refused", func() error {
		output, _ := h.command("kubectl", "delete", "addons.ballast.sh/"+a.name, "--dry-run=server").CombinedOutput()
		if !strings.Contains(string(output), "has yet to add its finalizer") {
			return fmt.Errorf("kubectl says: %s", output)
		}
		return nil
	})

	operator.start()
	a.waitFinalizer()
	a.delete()
	h.object("ConfigMap", "settings").waitGone()
	a.waitGone()
	h.uninstallOperator()
}

func TestADeletionThatOvertakesTheFinalizerIsReported(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting))
	// This keeps the operator from winning the race.
	h.apply("admin", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [ballast.sh], apiVersions: [v1], operations: [UPDATE], resources: [addons], resourceNames: [%[1]s]}]}
  validations: [{expression: "!has(object.metadata.finalizers)", message: no finalizers}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, h.name))
	h.eventually("the policy to take effect", func() error {
		patch := `--patch={"metadata": {"finalizers": ["example.com/hold"]}}`
		output, _ := h.command("kubectl", "patch", "addons.ballast.sh/"+a.name, "--type=merge", patch, "--dry-run=server").CombinedOutput()
		if !strings.Contains(string(output), "no finalizers") {
			return fmt.Errorf("kubectl says: %s", output)
		}
		return nil
	})

	a.update(withSpec("deletionPolicy: Delete"))
	a.delete()
	if stall := a.waitEvents(store.Stalled, 1)[0]; !strings.Contains(stall.Cause, "finalizer") {
		t.Errorf("the warning does not give the cause: %+v", stall)
	}
}
