package trustcmd

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	common "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	sigverify "github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"ballast.sh/ballast/addons/internal/trust"
)

const trustedRootKey = "trusted_root.json"

// authority is one key, or one Sigstore with the identities that may sign through it.
type authority struct {
	*sigverify.Verifier

	policy []sigverify.PolicyOption
	// key names the key. It is empty for a Sigstore.
	key string
}

func newCosignVerifier(check trust.Check) (verifier, error) {
	load := keyAuthorities
	if len(check.Policy.MatchOIDCIdentity) > 0 {
		load = keylessAuthority
	}
	authorities, err := load(check)
	return func(s trust.Signature) (signer string, err error) {
		for _, a := range authorities {
			signer, err = a.verify(s, check.Archive)
			if signer != "" {
				break
			}
		}
		return signer, err
	}, err
}

// keyAuthorities require no transparency log. A log proves that a certificate was valid when it signed, and a key does not expire.
func keyAuthorities(check trust.Check) (all []authority, err error) {
	for _, name := range slices.Sorted(maps.Keys(check.Keys)) {
		if !strings.HasSuffix(name, ".pub") {
			continue
		}
		public, err := cryptoutils.UnmarshalPEMToPublicKey(check.Keys[name])
		if err != nil {
			return nil, badKeys("%s is not a public key in PEM", name)
		}
		verifiers, err := keyVerifiers(public)
		if err != nil {
			return nil, badKeys("reading %s: %w", name, err)
		}
		der, _ := cryptoutils.MarshalPublicKeyToDER(public) // It was just read from that.
		signer := fmt.Sprintf("key %s (sha256:%.8x)", name, sha256.Sum256(der))
		for _, verifier := range verifiers {
			all = append(all, authority{Verifier: verifier, policy: []sigverify.PolicyOption{sigverify.WithKey()}, key: signer})
		}
	}
	if all == nil {
		return nil, badKeys("it has no key whose name ends in .pub")
	}
	return all, nil
}

// keyVerifiers has one verifier for each hash that cosign may have used with a key. In cosign 2's own formats that is always SHA-256.
// Otherwise it is the hash that suits the key, such as SHA-384 for P-384.
func keyVerifiers(public crypto.PublicKey) (all []*sigverify.Verifier, err error) {
	hashes := []crypto.Hash{crypto.SHA256}
	if suited, err := signature.GetDefaultAlgorithmDetails(public); err == nil {
		hashes = slices.Compact(append(hashes, suited.GetHashType()))
	}
	for _, hash := range hashes {
		key, err := signature.LoadVerifier(public, hash)
		if err != nil {
			return nil, err
		}
		material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
			return root.NewExpiringKey(key, time.Time{}, time.Time{}), nil
		})
		verifier, err := sigverify.NewVerifier(material, sigverify.WithNoObserverTimestamps())
		if err != nil {
			return nil, err
		}
		all = append(all, verifier)
	}
	return all, nil
}

// keylessAuthority asks for an entry in each kind of transparency log that the Sigstore has.
func keylessAuthority(check trust.Check) ([]authority, error) {
	trusted, err := trustedRoot(check)
	if err != nil {
		return nil, err
	}
	options := []sigverify.VerifierOption{sigverify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		options = append(options, sigverify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		options = append(options, sigverify.WithSignedCertificateTimestamps(1))
	}
	var a authority
	for _, identity := range check.Policy.MatchOIDCIdentity {
		match, err := sigverify.NewShortCertificateIdentity("", "^(?:"+identity.Issuer+")$", "", "^(?:"+identity.Subject+")$")
		if err != nil {
			return nil, err
		}
		a.policy = append(a.policy, sigverify.WithCertificateIdentity(match))
	}
	a.Verifier, err = sigverify.NewVerifier(trusted, options...)
	return []authority{a}, err
}

func trustedRoot(check trust.Check) (*root.TrustedRoot, error) {
	if check.Policy.SecretRef == nil {
		trusted, err := root.FetchTrustedRootWithOptions(tuf.DefaultOptions().WithDisableLocalCache())
		if err != nil {
			return nil, fmt.Errorf("cannot get the public Sigstore's trust root; in an air gap, give %s in chart.verify.secretRef", trustedRootKey)
		}
		return trusted, nil
	}
	trusted, err := root.NewTrustedRootFromJSON(check.Keys[trustedRootKey])
	if err != nil {
		return nil, badKeys("it has no valid %s", trustedRootKey)
	}
	return trusted, nil
}

// verify checks the signature against the digest that it claims to sign, and then that this digest is the expected subject.
func (a authority) verify(s trust.Signature, archive []byte) (signer string, err error) {
	signed, artifact, err := readBundle(s, archive)
	if err != nil {
		return "", err
	}
	result, err := a.Verify(signed, sigverify.NewPolicy(artifact, a.policy...))
	if err != nil {
		return "", err
	}
	signer = a.key
	if signer == "" {
		signer = fmt.Sprintf("%s (issuer %s)", result.Signature.Certificate.SubjectAlternativeName, result.Signature.Certificate.Issuer)
	}
	var subjects []string
	switch {
	case s.IsPayload:
		var payload struct {
			Critical struct{ Image map[string]string }
		}
		_ = json.Unmarshal(s.Data, &payload) // One that does not parse has no subject.
		subjects = []string{payload.Critical.Image["docker-manifest-digest"]}
	case result.Statement == nil:
		subjects = []string{subjectOf(signed.GetMessageSignature().GetMessageDigest(), archive)}
	case result.Statement.GetPredicateType() != trust.SignPredicate:
		return "", errors.New("it is an attestation, and not a signature")
	default:
		for _, subject := range result.Statement.GetSubject() {
			subjects = append(subjects, "sha256:"+subject.GetDigest()["sha256"])
		}
	}
	if !slices.Contains(subjects, s.Subject) {
		return signer, errOtherContent
	}
	return signer, nil
}

// subjectOf names what a digest is of. It names the archive by its SHA-256, whichever hash was signed.
func subjectOf(signed *common.HashOutput, archive []byte) string {
	if bytes.Equal(signed.GetDigest(), digestOf(archive, signed.GetAlgorithm()).GetDigest()) {
		return fmt.Sprintf("sha256:%x", sha256.Sum256(archive))
	}
	return fmt.Sprintf("sha256:%x", signed.GetDigest())
}

// readBundle returns a signature as a bundle, with the artifact to verify it against. A DSSE envelope needs none, since it holds the
// signed statement.
func readBundle(s trust.Signature, archive []byte) (*bundle.Bundle, sigverify.ArtifactPolicyOption, error) {
	if s.IsPayload {
		older, err := signatureInAnnotations(s.Annotations)
		if err != nil {
			return nil, nil, err
		}
		signed, err := older.bundle(s.Data)
		return signed, sigverify.WithArtifact(bytes.NewReader(s.Data)), err
	}
	var older olderSignature
	if json.Unmarshal(s.Data, &older) == nil && older.Signature != nil {
		signed, err := older.bundle(archive)
		return signed, sigverify.WithArtifact(bytes.NewReader(archive)), err
	}
	signed := &bundle.Bundle{}
	if signed.UnmarshalJSON(s.Data) != nil {
		return nil, nil, errors.New("it is not a valid Sigstore bundle")
	}
	if message := signed.GetMessageSignature(); message != nil {
		digest := message.GetMessageDigest()
		return signed, sigverify.WithArtifactDigest(digest.GetAlgorithm().String(), digest.GetDigest()), nil
	}
	return signed, sigverify.WithoutArtifactUnsafe(), nil
}
