package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

// importKey makes NAME.key and NAME.pub on a curve, as someone does who brings a key to cosign.
func (p *publisher) importKey(name string, curve elliptic.Curve) {
	p.write(name+".pem", must(cryptoutils.MarshalPrivateKeyToPEM(must(ecdsa.GenerateKey(curve, rand.Reader)))))
	p.run("cosign", "import-key-pair", "--key", name+".pem", "--output-key-prefix", name)
}

func TestACosignKeyOfEachCurvePassesInEachFormat(t *testing.T) {
	for _, curve := range []elliptic.Curve{elliptic.P256(), elliptic.P384(), elliptic.P521()} {
		t.Run(curve.Params().Name, func(t *testing.T) {
			t.Parallel()
			p := newPublisher(t, true)
			p.importKey("ours", curve)
			p.importKey("theirs", curve)
			ours, theirs := map[string][]byte{"ours.pub": p.read("ours.pub")}, map[string][]byte{"theirs.pub": p.read("theirs.pub")}
			// The format of cosign 2 does not say what it signs, so other content looks like another key.
			for _, c := range []struct{ version, newFormat, replaced string }{{"1.0.0", "true", "SignatureMismatch"}, {"2.0.0", "false", "SignatureInvalid"}} {
				flags := append([]string{"--key=ours.key", "--new-bundle-format=" + c.newFormat}, offline...)
				beside := p.pack(c.version, "good")
				pushed, reference := p.push(c.version)
				p.run("cosign", append([]string{"sign", reference}, flags...)...)
				p.run("cosign", append([]string{"sign-blob", "--bundle", fileOf(c.version) + ".sigstore.json", fileOf(c.version)}, flags...)...)
				for _, chart := range []v1.Chart{beside, pushed} {
					p.want("signed by key ours.pub", chart, cosignKeys, ours)
					p.want("SignatureInvalid", chart, cosignKeys, theirs)
				}
				p.want(c.replaced, p.pack(c.version, "replaced"), cosignKeys, ours)
			}
		})
	}
}

// The bundle is from cosign 2.6.0, which hashes with SHA-256 whatever the key's curve.
func TestABundleFromCosign2WithAP384KeyPasses(t *testing.T) {
	t.Parallel()
	const key = `-----BEGIN PUBLIC KEY-----
MHYwEAYHKoZIzj0CAQYFK4EEACIDYgAErPgu/dd/OzuTSfR8W1z9E0jBOi5LesXX
LA7cMsHAgi6W58bunT3w/XgLmyasKxNS9Qxb62WMef/RG3uESGSfdOg3oL9vULKn
s5MjHU1sz3G3ecQ1ccYwJvzDRNpd7/TN
-----END PUBLIC KEY-----`
	const bundle = `{"base64Signature":"MGQCMF8LXvBrgT9BrAZ3ne1Qmd6QRcxpjcgmBFvNoZZxdYbLbcqSsmeT6chZ6gBdBLxuEAIwc6Lth39/4/7V+vQb+RneI9o9ud/0lAXNXF6V84DMSpetQEvqH54/KSazBmQCpj5n"}`
	for content, signed := range map[string]bool{"hi\n": true, "ho\n": false} {
		_, err := addons.NewFetcher().Verify(t.Context(), addons.VerifyInput{
			Chart:   v1.Chart{From: &v1.ChartSource{Key: "chart.tgz"}, Verify: &cosignKeys},
			Archive: addons.Archive{Data: []byte(content), Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))},
			Keys:    map[string][]byte{"ours.pub": []byte(key)},
			From:    map[string][]byte{"chart.tgz.sigstore.json": []byte(bundle)},
		})
		if (err == nil) != signed {
			t.Errorf("%q: the error is %v", content, err)
		}
	}
}

func TestAKeylessSignatureBesideAFilePassesInEachFormat(t *testing.T) {
	t.Parallel()
	p, ours, theirs := newPublisher(t, false), startSigstore(t), startSigstore(t)
	policy := func(subject string) v1.Verification {
		policy := cosignKeys
		policy.MatchOIDCIdentity = []v1.OIDCIdentity{{Issuer: issuer, Subject: subject}}
		return policy
	}
	right, trusted := policy("release@example.com"), ours.trustedRoot(ours)
	for _, newFormat := range []string{"true", "false"} {
		for _, algorithm := range []string{"ecdsa-sha2-256-nistp256", "ecdsa-sha2-384-nistp384"} {
			t.Log(newFormat, algorithm)
			chart := p.pack("1.0.0", "good")
			p.run("cosign", "sign-blob", "--yes", "--use-signing-config=false", "--new-bundle-format="+newFormat, "--signing-algorithm="+algorithm,
				"--insecure-skip-verify", "--fulcio-url", ours.url, "--rekor-url", ours.url, "--oidc-disable-ambient-providers",
				"--identity-token", tokenFor("release@example.com"), "--bundle", fileOf("1.0.0")+".sigstore.json", fileOf("1.0.0"))
			p.want("signed by release@example.com", chart, right, trusted)
			p.want("SignatureInvalid", chart, policy("other@example.com"), trusted)
			p.want("SignatureInvalid", chart, right, ours.trustedRoot(theirs))
			p.want("Signature", p.pack("1.0.0", "replaced"), right, trusted)
		}
	}
}
