package simulation

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// requireSigner sets chart.verify, or with no name removes it.
func (a *addon) requireSigner(name string) {
	a.logf("the chart must be signed by %q", name)
	a.editSpec(func(spec *v1.AddonSpec) {
		spec.Chart.Verify = nil
		if name != "" {
			spec.Chart.Verify = &v1.Verification{Provider: v1.SignatureCosign, MatchOIDCIdentity: []v1.OIDCIdentity{{Issuer: "ci", Subject: name}}}
		}
	})
}

func (a *addon) switchPolicy() { a.requireSigner(pick(a.world, "", "maker")) }

func TestAPolicyStopsNewRevisionsAndNeitherRepairsNorRollbacks(t *testing.T) {
	tells(t, func(web *addon) {
		web.requireSigner("maker")
		web.wait(5 * time.Second)
		if status := web.status(); status.Revision != 2 || status.Signature.Signer != "maker" || web.count(store.SignatureVerified) != 1 {
			web.failf("revision %d is signed by %q, in %d events", status.Revision, status.Signature.Signer, web.count(store.SignatureVerified))
		}
		web.restarts()
		web.askForRollback(1)
		if web.wait(5 * time.Second); web.status().Signature.Signer != "maker" {
			web.failf("a rollback to the same archive has lost its signer")
		}
		web.annotate(v1.RetryAnnotation, "token")
		web.wait(35 * time.Second)

		web.requireSigner("another")
		web.wait(5 * time.Second)
		web.wantReason("SignatureInvalid")
		web.setValues(values{Image: good + "-3", Colour: "red"})
		web.wait(time.Minute)
		web.wantReason("SignatureInvalid")
		web.wantRepair()
		web.wantImage(good + "-2")

		web.askForRollback(1)
		web.wait(5 * time.Second)
		web.wantImage(good + "-1")

		web.requireSigner("")
		web.setValues(values{Image: good + "-4", Colour: "red"})
		web.wait(5 * time.Second)
		web.wantReason("Healthy")
		if signature := web.status().Signature; signature != (v1.Signature{}) {
			web.failf("with no policy the status has %+v", signature)
		}
	})
}
