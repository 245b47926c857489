package simulation

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
)

func (w *world) wantSharedObjectWith(holder *addon, uid string) {
	if shared := w.get(sharedID); labelOf(shared) != holder.name || uidOf(shared) != uid {
		w.failf("%s is %q's with the UID %q, want %s's with %s", sharedID, labelOf(shared), uidOf(shared), holder.name, uid)
	}
}

func TestAnObjectMovesToADependency(t *testing.T) {
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: good, Colour: "red"})
		web.setValues(values{Image: good, Colour: "red", Shared: true})
		web.setDependencies(dns)
		web.wait(timeout)
		uid := uidOf(web.get(sharedID))

		// As long as web keeps the object, it waits for its dependency as usual.
		dns.adoptSharedObject()
		web.editValues(func(v *values) { v.Image = good + "-2" })
		web.wait(timeout)
		web.wantImage(good)

		web.dropSharedObject()
		web.wait(timeout)
		web.wantSharedObjectWith(dns, uid)
		web.wantReason("Healthy")
		dns.wantReason("Healthy")
	})
}

func TestARestartChangesNothingAboutAFailedDependency(t *testing.T) {
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: broken, Colour: "red"})
		web.setValues(values{Image: good, Colour: "red"})
		web.setDependencies(dns)
		web.wait(3 * timeout)
		web.wantReason("DependencyFailed")
		web.restarts()
	})
}

func TestARollbackToWhatWasAdoptedLeavesASharedCRDToItsAddon(t *testing.T) {
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: good, Colour: "red", CRDVersions: 1})
		dns.wait(timeout)
		web.setValues(values{Image: good, Colour: "red", CRDVersions: 1})
		web.wait(timeout)
		web.deleteAddon()
		web.wait(time.Second)

		web.adoptSharedObject()
		web.setValues(values{Image: good + "-2", Colour: "red", CRDVersions: 1, Hook: broken})
		web.wait(timeout)
		web.wantReason("RolledBack")
		web.wantRepair()
	})
}

// The log then remembers an adoption that the cluster has not seen.
func TestARollbackKeepsWhatWasAdoptedAgainAfterARestoreOfEtcd(t *testing.T) {
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: good, Colour: "red", Shared: true})
		web.setValues(values{Image: good, Colour: "red"})
		web.wait(timeout)
		uid := uidOf(web.get(sharedID))
		restore := web.saveEtcd()
		dns.dropSharedObject()
		web.adoptSharedObject()
		web.wait(timeout)
		restore()

		dns.dropSharedObject()
		web.adoptSharedObject()
		web.editValues(func(v *values) { v.Image = broken })
		web.wait(3 * timeout)
		web.wantReason("RolledBack")
		web.wantSharedObjectWith(web, uid)
	})
}

func TestARetryNowLetsNoLaterChangeOvertakeADependency(t *testing.T) {
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: good, Colour: "red"})
		web.setValues(values{Image: good, Colour: "red"})
		web.setDependencies(dns)
		web.wait(timeout)
		dns.freeze(forEver)
		dns.setValues(values{Image: good + "-2", Colour: "red"})
		web.setValues(values{Image: good + "-2", Colour: forbidden})
		web.retryNow()
		web.wait(timeout)

		web.setValues(values{Image: good + "-3", Colour: "red"})
		web.wait(timeout)
		web.wantImage(good)
	})
}

// A suspended addon renders its spec while it waits for a dependency with spec.adopt, and only then.
func TestACRDIsTakenBackOnceAnothersDraftIsGone(t *testing.T) {
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: good, Colour: "red", CRDVersions: 2})
		dns.adoptSharedObject()
		web.switchSuspension()
		web.setValues(values{Image: good, Colour: "red", CRDVersions: 2})
		web.setDependencies(dns)
		web.wait(timeout)

		dns.editValues(func(v *values) { v.Image, v.CRDVersions = good+"-2", 1 })
		dns.wait(timeout)
		if versions := crdVersions(dns.get(crdID)); versions != 1 {
			dns.failf("the CRD still has %d versions", versions)
		}
	})
}

func TestARestartTakesBackNoCRDThatAnothersDraftNeeds(t *testing.T) {
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: good, Colour: "red", CRDVersions: 2})
		web.setValues(values{Image: good, Colour: "red"})
		web.wait(timeout)
		web.freeze(forEver)
		web.editValues(func(v *values) { v.CRDVersions = 2 })
		web.wait(timeout)
		dns.editValues(func(v *values) { v.CRDVersions = 1 })
		dns.wait(timeout)

		dns.startOperator()
		dns.wait(timeout)
		if versions := crdVersions(dns.get(crdID)); versions != 2 {
			dns.failf("the CRD has %d versions", versions)
		}
	})
}

func TestARestartChangesNothingAboutADependencyThatAwaitsAHandOver(t *testing.T) {
	w := newWorld(0, 3)
	web, dns, net := w.named("web"), w.named("dns"), w.named("net")
	if failure := w.play(func() {
		net.setValues(values{Image: broken, Colour: "red"})
		dns.setValues(values{Image: good, Colour: "red"})
		web.setValues(values{Image: good, Colour: "red", Shared: true})
		w.wait(2 * timeout)
		web.setDependencies(dns, net)
		web.dropSharedObject()
		dns.adoptSharedObject()
		w.wait(timeout)
		web.wantReason("DependencyFailed")
		for range 4 { // The addons are reconciled in a random order.
			w.restarts()
		}
	}); failure != "" {
		t.Fatal(failure)
	}
}

func TestARestartKeepsNamingTheDependencyThatIsAwaited(t *testing.T) {
	w := newWorld(0, 3)
	web, dns, net := w.named("web"), w.named("dns"), w.named("net")
	if failure := w.play(func() {
		dns.setValues(values{Image: good, Colour: "red"})
		net.setValues(values{Image: good, Colour: "red"})
		web.setValues(values{Image: good, Colour: "red", Shared: true})
		w.wait(timeout)
		net.freeze(forEver)
		net.setPassword("password-1")
		web.setDependencies(dns, net)
		web.dropSharedObject()
		dns.adoptSharedObject()
		w.settle()
	}); failure != "" {
		t.Fatal(failure)
	}
}

func TestARollbackKeepsAnObjectThatWasAdoptedWithNoDryRun(t *testing.T) {
	tells(t, func(web *addon) {
		web.put(sharedID, field.Tree{})
		uid := uidOf(web.get(sharedID))
		web.switchWebhook()
		web.editValues(func(v *values) { v.Image = broken })
		web.adoptSharedObject()
		web.wait(40 * time.Second)
		web.wantImage(broken)
		web.switchWebhook()
		web.rest()
		web.wantReason("RolledBack")
		if uidOf(web.get(sharedID)) != uid {
			web.failf("%s was deleted", sharedID)
		}
	})
}
