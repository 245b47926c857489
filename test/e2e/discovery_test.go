package e2e

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/client-go/discovery"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// failDiscovery makes a group an aggregated API whose backend has died, until mend is called.
func (h *harness) failDiscovery(group, version string) (mend func()) {
	h.t.Helper()
	h.apply("test", fmt.Sprintf(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: %[2]s.%[1]s},
  spec: {group: %[1]s, version: %[2]s, groupPriorityMinimum: 1000, versionPriority: 100}}`, group, version))
	service := h.object("APIService", version+"."+group)
	service.patch("test", "{metadata: {labels: null}, spec: {insecureSkipTLSVerify: true, service: {namespace: "+h.name+", name: none}}}")
	h.eventually("the group's discovery to fail", func() error {
		if _, _, err := h.Clientset.Discovery().ServerGroupsAndResources(); !discovery.IsGroupDiscoveryFailedError(err) {
			return errors.Join(errors.New("it does not"), err)
		}
		return nil
	})
	return func() {
		if service.exists() {
			service.delete()
		}
	}
}

func TestACountIsLeftAloneWhileAnAutoscalerCouldBeHidden(t *testing.T) {
	h := exclusive(t)
	mend := h.failDiscovery("keda.sh", "v1alpha1")
	defer mend()
	h.startOperator()
	a := h.install(webChart())
	web := h.object("Deployment", "web")

	mark := h.settle()
	web.scale("kubectl", 0)
	h.wantNoObjectWrites(mark)

	mend()
	web.waitField(".spec.replicas", "1")
	a.waitChange(store.Repaired, ".spec.replicas")
}

func TestAnObjectOfAFailingGroupIsUnknownAndNotAbsent(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	h.apply("another-installer", h.gadgetCRD("v1"))
	h.apply("another-installer", h.gadgetYAML("v1", "old"))
	a := h.install(chartOf(h.gadgetYAML("v1", "ours")))
	operator.stop()
	mend := h.failDiscovery(h.apiGroup(), "v1")
	defer mend()
	operator.start()

	unknown := "the discovery of " + h.apiGroup() + " fails"
	h.addonctl("blame", a.name).wantCode(4).wantOutput(unknown)
	h.diff(h.addonYAML(h.name+"-new", h.publish("new", chartOf(h.gadgetYAML("v1", "new")))), "-o", "json").wantCode(4).wantOutput(unknown)

	replaces := fmt.Sprintf("{adopt: true, replaces: [{group: %s, kind: Gadget, namespace: %s, name: old}]}", h.apiGroup(), h.namespace)
	successor := h.createAddon(chartOf(chartSetting), withName(h.name+"-successor"), withSpec(replaces))
	successor.waitCondition(v1.ConditionReconciling, "", unknown)
	mend()
	successor.waitReady()
	h.gadget("old").waitGone()
}

func TestADeadVersionOfAGroupDoesNotHoldUpAChartThatDefinesAnother(t *testing.T) {
	h := exclusive(t)
	mend := h.failDiscovery(h.apiGroup(), "v1beta1")
	defer mend()
	h.startOperator()
	h.install(chartOf(h.gadgetYAML("v1", "ours")).With(chartFiles{"crds/gadgets.yaml": h.gadgetCRD("v1")}))
	h.wantNoRequests(h.settle())
}
