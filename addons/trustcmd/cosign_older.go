package trustcmd

import (
	"crypto"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	common "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	rekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
)

// olderSignature is a signature in the formats that cosign 2 writes by default. Its JSON is the file of `cosign sign-blob --bundle`.
type olderSignature struct {
	Signature []byte `json:"base64Signature"`
	// Certificate is in PEM. A signature with a key has the public key here, or nothing.
	Certificate []byte     `json:"cert"`
	Promise     logPromise `json:"rekorBundle"`
	Timestamp   []byte     `json:"-"`
}

// logPromise is Rekor's promise to include a signature in its log.
type logPromise struct {
	SignedEntryTimestamp []byte
	Payload              struct {
		Body                     []byte
		IntegratedTime, LogIndex int64
		LogID                    string
	}
}

// logEntryBody is what Rekor has logged. It names the hash that the signer used.
type logEntryBody struct {
	Kind, APIVersion string
	Spec             struct {
		Data struct{ Hash struct{ Algorithm string } }
	}
}

// signatureInAnnotations reads a signature from a registry, where its parts are annotations on the payload that it signs.
func signatureInAnnotations(annotations map[string]string) (olderSignature, error) {
	signature, err := base64.StdEncoding.DecodeString(annotations["dev.cosignproject.cosign/signature"])
	if err != nil {
		return olderSignature{}, errors.New("its signature is not base64")
	}
	s := olderSignature{Signature: signature, Certificate: []byte(annotations["dev.sigstore.cosign/certificate"])}
	// These two are optional. A policy that needs one refuses a signature in which it is missing or unreadable.
	var timestamp struct{ SignedRFC3161Timestamp []byte }
	_ = json.Unmarshal([]byte(annotations["dev.sigstore.cosign/rfc3161timestamp"]), &timestamp)
	_ = json.Unmarshal([]byte(annotations["dev.sigstore.cosign/bundle"]), &s.Promise)
	s.Timestamp = timestamp.SignedRFC3161Timestamp
	return s, nil
}

// bundle puts the signature of some content into the form that sigstore-go verifies.
func (s olderSignature) bundle(content []byte) (*bundle.Bundle, error) {
	material := &protobundle.VerificationMaterial{
		Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &common.PublicKeyIdentifier{}},
	}
	var body logEntryBody
	if block, _ := pem.Decode(s.Certificate); block != nil && block.Type == "CERTIFICATE" {
		material.Content = &protobundle.VerificationMaterial_X509CertificateChain{
			X509CertificateChain: &common.X509CertificateChain{Certificates: []*common.X509Certificate{{RawBytes: block.Bytes}}},
		}
		if json.Unmarshal(s.Promise.Payload.Body, &body) == nil {
			material.TlogEntries = []*rekor.TransparencyLogEntry{s.Promise.entry(body)}
		}
	}
	if s.Timestamp != nil {
		material.TimestampVerificationData = &protobundle.TimestampVerificationData{
			Rfc3161Timestamps: []*common.RFC3161SignedTimestamp{{SignedTimestamp: s.Timestamp}},
		}
	}
	return bundle.NewBundle(&protobundle.Bundle{
		MediaType: "application/vnd.dev.sigstore.bundle+json;version=0.1", VerificationMaterial: material,
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &common.MessageSignature{
			MessageDigest: digestOf(content, body.algorithm()), Signature: s.Signature,
		}},
	})
}

func (p logPromise) entry(body logEntryBody) *rekor.TransparencyLogEntry {
	logID, _ := hex.DecodeString(p.Payload.LogID) // A bad one names no trusted log.
	return &rekor.TransparencyLogEntry{
		LogIndex: p.Payload.LogIndex, LogId: &common.LogId{KeyId: logID}, IntegratedTime: p.Payload.IntegratedTime,
		KindVersion: &rekor.KindVersion{Kind: body.Kind, Version: body.APIVersion}, CanonicalizedBody: p.Payload.Body,
		InclusionPromise: &rekor.InclusionPromise{SignedEntryTimestamp: p.SignedEntryTimestamp},
	}
}

func (b logEntryBody) algorithm() common.HashAlgorithm {
	switch b.Spec.Data.Hash.Algorithm {
	case "sha384":
		return common.HashAlgorithm_SHA2_384
	case "sha512":
		return common.HashAlgorithm_SHA2_512
	}
	return common.HashAlgorithm_SHA2_256
}

// digestOf hashes content with one of the algorithms that cosign signs with. For any other, it uses SHA-256.
func digestOf(content []byte, algorithm common.HashAlgorithm) *common.HashOutput {
	hash := crypto.SHA256.New()
	switch algorithm {
	case common.HashAlgorithm_SHA2_384:
		hash = crypto.SHA384.New()
	case common.HashAlgorithm_SHA2_512:
		hash = crypto.SHA512.New()
	default:
		algorithm = common.HashAlgorithm_SHA2_256
	}
	hash.Write(content)
	return &common.HashOutput{Algorithm: algorithm, Digest: hash.Sum(nil)}
}
