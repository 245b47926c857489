package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/trust"
)

const (
	provenanceLayer = "application/vnd.cncf.helm.chart.provenance.v1.prov"
	bundleLayer     = "application/vnd.dev.sigstore.bundle"
	payloadLayer    = "application/vnd.dev.cosign.simplesigning.v1+json"
)

// SignatureSuffix is what the name of a signature's file adds to the archive's.
func SignatureSuffix(provider v1.SignatureProvider) string {
	if provider == v1.SignaturePGP {
		return ".prov"
	}
	return ".sigstore.json"
}

// Signatures downloads those that the repository has for the archive with chart.Digest. It verifies none.
func (r *Remote) Signatures(ctx context.Context, chart v1.Chart, secret map[string][]byte) (all []trust.Signature, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeouts.Download)
	defer cancel()
	err = r.with(ctx, chart, secret, func(d *download) error {
		return d.locate(ctx, func(at location) (err error) {
			if at.address != nil {
				all, err = d.signatureBeside(ctx, *at.address)
				return err
			}
			all, err = d.signaturesInRegistry(ctx, at)
			if err != nil {
				return fmt.Errorf("reading the signatures of %s:%s: %w", at.name, at.tag, stableError(err))
			}
			return nil
		})
	})
	return all, err
}

func (d download) signatureBeside(ctx context.Context, address url.URL) ([]trust.Signature, error) {
	suffix := SignatureSuffix(d.chart.Verify.Provider)
	address.RawPath = address.EscapedPath() + suffix
	address.Path += suffix
	data, err := d.getFile(ctx, &address, limit.Signature)
	if errors.Is(err, errNotFound) {
		return nil, nil
	}
	return []trust.Signature{{Data: data, Subject: d.chart.Digest}}, err
}

// signaturesInRegistry follows digests from a signature's subject down to the archive, so that what is verified is what is used.
func (d download) signaturesInRegistry(ctx context.Context, at location) (all []trust.Signature, err error) {
	repository, err := d.connect(at.name)
	if err != nil {
		return nil, err
	}
	chart, err := findChart(ctx, repository, at.tag)
	if err != nil {
		return nil, err
	}
	if chart.layer.Digest.String() != d.chart.Digest {
		return nil, fault.New(fault.SignatureMismatch, "the tag now has the archive %s, and not %s", chart.layer.Digest, d.chart.Digest)
	}
	c := collector{repository: repository}
	if d.chart.Verify.Provider == v1.SignaturePGP {
		err = c.add(ctx, chart.own, chart.layer, provenanceLayer)
		return c.found, err
	}
	err = c.addCosign(ctx, chart.tagged.descriptor)
	if err == nil && chart.own.descriptor.Digest != chart.tagged.descriptor.Digest {
		err = c.addCosign(ctx, chart.own.descriptor)
	}
	return c.found, err
}

type collector struct {
	repository *remote.Repository
	found      []trust.Signature
}

// addCosign takes both of cosign's formats: the older under a tag that is made from the digest, and bundles that refer to it.
func (c *collector) addCosign(ctx context.Context, subject ocispec.Descriptor) error {
	references := []string{strings.Replace(subject.Digest.String(), ":", "-", 1) + ".sig"}
	listErr := c.repository.Referrers(ctx, subject, "", func(referrers []ocispec.Descriptor) error {
		// Some registries list a bundle with the type of its empty config, so only its manifest tells.
		for _, referrer := range referrers {
			if !isAttestation(referrer.Annotations) {
				references = append(references, referrer.Digest.String())
			}
		}
		if len(references) > limit.Manifests {
			return limit.Exceeded("the number of referrers", limit.Manifests)
		}
		return nil
	})
	for _, reference := range references[:min(len(references), limit.Manifests)] {
		found, err := readManifest(ctx, c.repository, reference)
		if err == nil && !isAttestation(found.Annotations) {
			err = c.add(ctx, found, subject, payloadLayer, bundleLayer)
		}
		if err != nil && !errors.Is(err, errdef.ErrNotFound) {
			return err
		}
	}
	// A registry that refuses to list referrers may still have the older format.
	if c.found == nil {
		return listErr
	}
	return nil
}

// isAttestation keeps large and frequent ones, such as SBOMs and nightly scans, from counting against the limits.
func isAttestation(annotations map[string]string) bool {
	predicate := annotations["dev.sigstore.bundle.predicateType"]
	return predicate != "" && predicate != trust.SignPredicate
}

func (c *collector) add(ctx context.Context, holder manifest, subject ocispec.Descriptor, mediaTypes ...string) error {
	for _, layer := range holder.Layers {
		if !slices.ContainsFunc(mediaTypes, func(prefix string) bool { return strings.HasPrefix(layer.MediaType, prefix) }) {
			continue
		}
		if len(c.found) == limit.Signatures {
			return limit.Exceeded("the number of signatures", limit.Signatures)
		}
		data, err := fetchBlob(ctx, c.repository, layer, limit.Signature)
		if err != nil {
			return err
		}
		c.found = append(c.found, trust.Signature{
			Data: data, Subject: subject.Digest.String(), IsPayload: layer.MediaType == payloadLayer, Annotations: layer.Annotations,
		})
	}
	return nil
}
