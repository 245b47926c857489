package build

import (
	"context"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// policy identifies chart.verify and its keys. It is empty without one.
func (s *ResolvedSpec) policy() (string, error) {
	verify := s.addon.Spec.Chart.Verify
	if verify == nil {
		return "", nil
	}
	keys, err := s.sources.Secret(s.addon, verify.SecretRef)
	return digest(append(field.JSON(verify), field.JSON(keys)...)), err
}

// Verify fetches a spec's chart and checks its signature, without a cluster. A spec that asks for no signature passes.
func (b *Builder) Verify(ctx context.Context, spec *ResolvedSpec) error {
	if spec.Policy == "" {
		return nil
	}
	archive, err := spec.Fetch(ctx, b.Fetcher, spec.Inputs)
	if err == nil {
		_, err = b.verify(ctx, Request{Spec: spec}, archive)
	}
	return err
}

// verify returns an archive's signature. Head's is not looked for again under the same policy, so new values need no repository.
func (b *Builder) verify(ctx context.Context, r Request, archive addons.Archive) (v1.Signature, error) {
	s := r.Spec
	if s.Policy == "" {
		return v1.Signature{}, nil
	}
	if r.Head != nil && r.Head.Chart.Digest == archive.Digest && r.State.Signature.Policy == s.Policy {
		return r.State.Signature, nil
	}
	chart := s.chart()
	in := addons.VerifyInput{Chart: *chart.DeepCopy(), Archive: archive}
	in.Keys, _ = s.sources.Secret(s.addon, in.Chart.Verify.SecretRef) // The policy's digest was made of them.
	var err error
	if from := in.Chart.From; from != nil {
		from.Key = keyOf(in.Chart)
		in.From, err = s.sources.data(SourceID(s.addon, from.Kind, from.Namespace, from.Name))
	} else {
		in.Credentials, err = s.sources.Secret(s.addon, in.Chart.SecretRef)
	}
	if err != nil {
		return v1.Signature{}, err
	}
	signer, err := b.Fetcher.Verify(ctx, in)
	return v1.Signature{Signer: problem.Legible(signer), Policy: s.Policy}, err
}

// keepSignature carries over what is known of Head's archive, which may have passed a policy only after its revision was stored.
func (d *Draft) keepSignature(r Request) {
	if d.Chart.Digest == r.Head.Chart.Digest {
		d.Signature = r.State.Signature
	}
}
