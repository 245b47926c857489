package e2e

import "testing"

const serviceAddresses = ".spec.clusterIPs}{.spec.ports[*].nodePort}{.spec.healthCheckNodePort"

func TestARollbackGivesAPrunedServiceItsAddresses(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, serviceYAML("front", "type: NodePort")))
	first, front := a.get().Spec.Chart, h.object("Service", "front")
	addresses := front.field(serviceAddresses)
	a.setChart(chartOf(chartSetting))
	a.waitRevision(2)
	front.waitGone()
	a.upgrade(withValues("setting: later"))

	h.addonctl("rollback", a.name, "--to", "1").wantCode(0)
	a.waitRolledBack()
	front.wantField(serviceAddresses, addresses)
	if objects := h.diff(h.addonYAML(h.name, a.get().Spec.Chart, withValues("setting: later")), "-o", "json").diffItems()[0].Objects; objects != nil {
		t.Errorf("the Service is not as its revision has it: %v", objects)
	}

	// Going back in Git is a rollback too.
	a.setChart(chartOf(chartSetting))
	front.waitGone()
	a.waitReady()
	a.upgrade(withChart(first))
	front.wantField(serviceAddresses, addresses)
}

func TestARollbackToZeroGivesAPrunedServiceItsAddresses(t *testing.T) {
	h := shared(t)
	h.helmInstall(chartOf(chartSetting, serviceYAML("front", "type: LoadBalancer, externalTrafficPolicy: Local")))
	front := h.object("Service", "front")
	addresses := front.field(serviceAddresses)
	a := h.install(chartOf(chartSetting), withSpec("adopt: true"))
	front.waitGone()

	h.addonctl("rollback", a.name, "--to", "0").wantCode(0)
	front.waitExists()
	front.wantField(serviceAddresses, addresses)
}

func TestATakenAddressDoesNotBlockARollback(t *testing.T) {
	t.Parallel()
	for name, pinned := range map[string]string{"allocated": "", "set by the chart": "clusterIP: 10.96.0.251"} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			a := h.install(chartOf(chartSetting, serviceYAML("front", "type: NodePort, "+pinned)))
			front := h.object("Service", "front")
			address, port := front.field(".spec.clusterIP"), front.field(".spec.ports[0].nodePort")
			a.setChart(chartOf(chartSetting))
			a.waitRevision(2)
			h.kubectlApply(serviceYAML("squatter", "clusterIP: "+address))

			h.addonctl("rollback", a.name, "--to", "1").wantCode(0)
			a.waitRolledBack()
			front.wantField(".spec.ports[0].nodePort", port)
			h.object("Service", "squatter").wantField(".spec.clusterIP", address)
		})
	}
}

func TestARollbackTakesAnAddressBackFromAServiceThatItPrunes(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, serviceYAML("front", "")))
	front := h.object("Service", "front")
	address := front.field(".spec.clusterIP")
	a.setChart(chartOf(chartSetting))
	a.waitRevision(2)
	a.setChart(chartOf(chartSetting, serviceYAML("successor", "clusterIP: "+address)))
	a.waitRevision(3)

	h.addonctl("rollback", a.name, "--to", "1").wantCode(0)
	a.waitRolledBack()
	front.wantField(".spec.clusterIP", address)
}
