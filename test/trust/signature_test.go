package trust

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/google/go-containerregistry/pkg/crane"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

var (
	cosignKeys = v1.Verification{Provider: v1.SignatureCosign, SecretRef: &v1.SecretRef{Name: "keys"}}
	pgpKeys    = v1.Verification{Provider: v1.SignaturePGP, SecretRef: &v1.SecretRef{Name: "keys"}}
	// offline keeps cosign from the public Sigstore.
	offline = []string{"--yes", "--use-signing-config=false", "--tlog-upload=false"}
)

func (p *publisher) cosignKeyPairs(names ...string) {
	for _, name := range names {
		p.run("cosign", "generate-key-pair", "--output-key-prefix", name)
	}
}

func TestACosignKeyPassesOnlyWhatItHasSigned(t *testing.T) {
	for _, c := range []struct{ bundle, referrersAPI bool }{{false, false}, {true, false}, {true, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			p := newPublisher(t, c.referrersAPI)
			p.cosignKeyPairs("ours", "theirs", "idle")
			sign := func(key, reference string) {
				p.run("cosign", append([]string{"sign", "--key", key + ".key", fmt.Sprint("--new-bundle-format=", c.bundle), reference}, offline...)...)
			}
			keys := map[string][]byte{"ours.pub": p.read("ours.pub")}
			p.pack("1.0.0", "good")
			chart, signed := p.push("1.0.0")
			p.want("SignatureMissing", chart, cosignKeys, keys)
			sign("theirs", signed)
			p.want("SignatureInvalid", chart, cosignKeys, keys)
			sign("ours", signed)
			p.want("signed by key ours.pub", chart, cosignKeys, keys)
			p.want("signed by key ours.pub", chart, cosignKeys, map[string][]byte{"ours.pub": keys["ours.pub"], "idle.pub": p.read("idle.pub"), "note": nil})
			p.want("SignatureInvalid: the Secret", chart, cosignKeys, map[string][]byte{"ours.pub": p.read("ours.key")})
			p.want("SignatureInvalid: the Secret", chart, cosignKeys, map[string][]byte{"ours": keys["ours.pub"]})

			// The tag is moved to another archive, between the download and the check too.
			fetcher := addons.NewFetcher()
			good := must(fetcher.Fetch(t.Context(), chart, nil))
			p.pack("1.0.0", "evil")
			_, swapped := p.push("1.0.0")
			p.want("SignatureMissing", chart, cosignKeys, keys)
			evil := must(addons.NewFetcher().Fetch(t.Context(), chart, nil))
			must(0, crane.Tag(signed, "1.0.0"))
			chart.Verify = &cosignKeys
			for archive, want := range map[*addons.Archive]string{&good: "", &evil: "SignatureMismatch"} {
				_, err := fetcher.Verify(t.Context(), addons.VerifyInput{Chart: chart, Archive: *archive, Keys: keys})
				if failure, _ := errors.AsType[*addons.Error](err); (err == nil) != (want == "") || err != nil && failure.Reason != want {
					t.Errorf("got %v, want %q", err, want)
				}
			}

			// The good signatures are copied to the other archive.
			if c.referrersAPI {
				return
			}
			must(0, crane.Tag(swapped, "1.0.0"))
			tagOf := func(reference string) string {
				return strings.Replace(reference, "@sha256:", ":sha256-", 1) + map[bool]string{false: ".sig"}[c.bundle]
			}
			must(0, crane.Copy(tagOf(signed), tagOf(swapped)))
			p.want("SignatureMismatch", chart, cosignKeys, keys)
		})
	}
}

func TestAnAttestationIsNoSignature(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, true)
	p.cosignKeyPairs("ours")
	inRepository := p.pack("1.0.0", "good")
	chart, reference := p.push("1.0.0")
	keys, scan := map[string][]byte{"a.pub": p.read("ours.pub")}, append([]string{"--key=ours.key", "--predicate=scan.json", "--type=https://example.com/scan"}, offline...)
	p.write("scan.json", []byte(`{"result": "do not install"}`))
	p.run("cosign", append([]string{"attest-blob", "--bundle", fileOf("1.0.0") + ".sigstore.json", fileOf("1.0.0")}, scan...)...)
	p.want("SignatureInvalid: no signature of the chart passes chart.verify: it is an attestation", inRepository, cosignKeys, keys)

	// One that is larger than a signature may be does not stand in the way of that.
	p.write("scan.json", []byte(`{"result": "`+strings.Repeat("x", 2<<20)+`"}`))
	p.run("cosign", append([]string{"attest", reference}, scan...)...)
	p.want("SignatureMissing", chart, cosignKeys, keys)
	p.run("cosign", append([]string{"sign", "--key=ours.key", reference}, offline...)...)
	p.want("signed by key a.pub", chart, cosignKeys, keys)
}

func TestABundleBesideAFileSignsIt(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, false)
	p.cosignKeyPairs("ours")
	keys, chart, bundle := map[string][]byte{"ours.pub": p.read("ours.pub")}, p.pack("1.0.0", "good"), fileOf("1.0.0")+".sigstore.json"
	p.want("SignatureMissing", chart, cosignKeys, keys)
	p.run("cosign", append([]string{"sign-blob", "--key=ours.key", "--bundle", bundle, fileOf("1.0.0")}, offline...)...)
	p.want("signed by key ours.pub", chart, cosignKeys, keys)
	p.want("signed by key ours.pub", v1.Chart{Name: "demo", URL: p.web + "/" + fileOf("1.0.0")}, cosignKeys, keys)
	p.pack("1.0.0", "evil")
	p.want("SignatureMismatch", chart, cosignKeys, keys)
	for _, damaged := range []string{"", "{}", "<html>"} {
		p.write(bundle, []byte(damaged))
		p.want("SignatureInvalid", chart, cosignKeys, keys)
	}
}

// pgpKey writes a secret keyring for helm, and returns the public one in binary and in text.
func (p *publisher) pgpKey(name string) (binary, armored []byte) {
	entity := must(openpgp.NewEntity(name, "", name+"@example.com", nil))
	var secret, public, text bytes.Buffer
	encoder := must(armor.Encode(&text, openpgp.PublicKeyType, nil))
	must(0, errors.Join(entity.SerializePrivate(&secret, nil), entity.Serialize(&public), entity.Serialize(encoder), encoder.Close()))
	p.write(name+".gpg", secret.Bytes())
	return public.Bytes(), text.Bytes()
}

func TestHelmsProvenancePassesOnlyWhatItHasSigned(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, false)
	binary, armored := p.pgpKey("ours")
	p.pgpKey("theirs")
	keys, provenance := map[string][]byte{"ring.gpg": binary}, fileOf("1.0.0")+".prov"
	wantInBoth := func(text string, chart v1.Chart) {
		t.Helper()
		pushed, _ := p.push(chart.Version)
		p.want(text, chart, pgpKeys, keys)
		p.want(text, pushed, pgpKeys, map[string][]byte{"ring.asc": armored})
	}
	wantInBoth("SignatureMissing", p.pack("1.0.0", "good"))
	wantInBoth("SignatureInvalid", p.pack("1.0.0", "good", "--sign", "--key=theirs", "--keyring=theirs.gpg"))
	chart := p.pack("1.0.0", "good", "--sign", "--key=ours", "--keyring=ours.gpg")
	wantInBoth("signed by ours <ours@example.com> (PGP key", chart)
	p.want("SignatureInvalid: the Secret", chart, pgpKeys, map[string][]byte{"ring.gpg": armored})

	good := p.read(provenance)
	p.write(provenance, bytes.Replace(good, []byte("name: demo"), []byte("name: dem0"), 1))
	wantInBoth("SignatureInvalid", chart)
	p.write(provenance, good)
	wantInBoth("SignatureMismatch", p.pack("1.0.0", "evil"))
	must(0, os.Rename(filepath.Join(p.dir, provenance), filepath.Join(p.dir, fileOf("2.0.0")+".prov")))
	wantInBoth("SignatureMismatch", p.pack("2.0.0", "good"))
}

func TestHelmsProvenancePassesWithTheDigestThatFluxAddedToTheVersion(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, false)
	binary, _ := p.pgpKey("ours")
	keys := map[string][]byte{"ring.gpg": binary}

	p.pack("1.0.0", "good", "--sign", "--key=ours", "--keyring=ours.gpg")
	chart, _ := p.push("1.0.0")
	chart.Version = "1.0.0+0123456789ab"
	p.want("signed by ours", chart, pgpKeys, keys)

	// A chart's own build metadata can look the same, and is part of the name that was signed.
	p.want("signed by ours", p.pack("2.0.0+0123456789ab", "good", "--sign", "--key=ours", "--keyring=ours.gpg"), pgpKeys, keys)
}
