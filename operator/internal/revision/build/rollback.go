package build

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/store/progress"
)

// The names of the inputs, besides each source of values. Revisions store them.
const (
	chartInput      = "chart"
	valuesInput     = "values"
	valuesFromInput = "valuesFrom"
	patchesInput    = "patches"
	// entryInput is the values of the entry of spec.kubernetes that applies. Its chartVersion and chartDigest are part of chartInput.
	entryInput = "kubernetes"
)

// Digests identifies each input on its own.
func (s *ResolvedSpec) Digests() rollout.Digests { return s.digests(s.Inputs.Archive) }

func (s *ResolvedSpec) digests(archive string) rollout.Digests {
	spec := s.addon.Spec
	spec.Chart = s.chart()
	if spec.Chart.From == nil {
		archive = "" // It follows from the spec, and is known only once it is fetched.
	}
	spec.Chart.SecretRef = nil
	spec.Chart.PassCredentials = false
	spec.Chart.Provider = ""
	spec.Chart.Verify = nil
	all := rollout.Digests{
		chartInput:      digest(append(field.JSON(spec.Chart), archive...)),
		valuesInput:     digest(append(field.JSON(spec.Values), spec.ValuesYAML...)),
		valuesFromInput: digest(field.JSON(spec.ValuesFrom)),
		patchesInput:    digest(field.JSON(spec.Patches)),
	}
	if s.entry.Values != nil {
		all[entryInput] = digest(field.JSON(s.entry.Values))
	}
	for _, file := range s.files {
		all[file.Source] = digest(file.Data)
	}
	return all
}

// RollBack makes a draft that restores a stored revision. Request.Spec is nil if the spec cannot be resolved.
func (b *Builder) RollBack(ctx context.Context, r Request, c rollout.RollBack) (*Draft, error) {
	head := r.Head
	target, err := b.Store.Get(head.Addon, c.To)
	if err != nil {
		return nil, problem.New(problem.Terminal, problem.RevisionLost, "cannot roll back: %s", err)
	}
	draft := copyOf(target, head.Inputs, "Someone asked for it.")
	if c.Requested {
		draft.Author = author.OfRequest(r.View.Addon, v1.RollbackAnnotation)
		if r.Spec != nil {
			draft.Inputs = r.Inputs()
		}
	} else {
		draft.Cause = fmt.Sprintf("Revision %d failed: %s.", head.Number, r.State.Failure.Message)
		verdicts := []string{problem.CheckFailed, problem.TrialFailed, problem.TrialBlocked, problem.CanaryFailed}
		draft.ByCheck = slices.Contains(verdicts, r.State.Failure.Reason) && head.Restores == nil
	}
	draft.Operation = rollout.Rollback
	draft.Restores = new(target.Number)
	draft.Undoes = cmp.Or(head.Undoes, new(head.Number))
	draft.Selectors = head.Selectors
	draft.Release.Revision = head.Release.Revision + 1
	draft.keepSignature(r)
	if head.Restores != nil && !c.Requested {
		draft.Hold = head.Hold // What was undone before stays undone, also if the change that has now failed is taken back.
	} else if r.Spec != nil && draft.Inputs == r.Inputs() {
		draft.hold(r.Spec, target)
	}
	applied := head
	if r.State.Phase.Before(progress.Applying) {
		applied = target
		if head.Base != nil {
			base, _ := b.Store.Get(head.Addon, *head.Base) // Without it, the target's CRDs are the best guess.
			applied = cmp.Or(base, target)
		}
	}
	draft.keepCRDs(applied)
	draft.giveUpTakenAddresses(ctx, r.View, head)
	return draft, nil
}

// keepCRDs keeps the CRDs as they were last applied. The server refuses to drop a stored version, and an older schema would drop fields
// from users' objects.
func (d *Draft) keepCRDs(applied *rollout.Revision) {
	d.Objects = slices.Clone(d.Objects)
	for i, manifest := range d.Objects {
		if last := object.Index(applied.Objects, manifest.ObjectRef); manifest.IsCRD() && last >= 0 {
			d.Objects[i] = applied.Objects[last]
		}
	}
}

// giveUpTakenAddresses leaves to the server the addresses that the restored Services ask for, and that Services outside the addon have now.
func (d *Draft) giveUpTakenAddresses(ctx context.Context, view *cache.View, head *rollout.Revision) {
	asks := func(m object.Manifest) bool { return m.Is("Service") && object.AddressesOf(m.Tree()) != nil }
	if !slices.ContainsFunc(d.Objects, asks) {
		return
	}
	services, _ := view.Client.List(ctx, object.Core("Service", "", ""), "") // A failed read must not block the rollback.
	var taken object.Addresses
	for _, service := range services {
		if service.Addon != head.Addon && !d.Has(service.ObjectRef) {
			taken = append(taken, object.AddressesOf(service.Tree())...)
		}
	}
	for i, manifest := range d.Objects {
		if asks(manifest) && taken.Overlap(object.AddressesOf(manifest.Tree())) {
			tree := manifest.Tree()
			taken.RemoveFrom(tree)
			d.Objects[i] = manifest.With(tree)
			d.Cause += fmt.Sprintf(" %s gets a new address in place of one that has been taken.", manifest)
		}
	}
}

// hold notes the inputs in which the spec differs from what the target was rendered from, if that is known.
func (d *Draft) hold(spec *ResolvedSpec, target *rollout.Revision) {
	then := storedSpec(target)
	if then == nil {
		return
	}
	if then.files == nil && len(then.addon.Spec.ValuesFrom) > 0 {
		// An older release did not store the sources. If today's give the same values, they have not changed.
		then.files = spec.files
		if then.merge() != nil || then.Inputs.Values != target.Inputs.Values {
			return
		}
	}
	before, now := then.digests(target.Chart.Digest), spec.Digests()
	d.ValuesFrom = then.files
	d.Hold = rollout.Digests{}
	for _, name := range keysOf(before, now) {
		if before[name] != now[name] {
			d.Hold[name] = now[name]
		}
	}
}

// renderHeld renders the spec as it is now, but for the inputs that Head's rollback undid.
func (b *Builder) renderHeld(ctx context.Context, r Request) (*Draft, error) {
	head, inputs := r.Head, r.Inputs()
	var err error
	if r.Spec, err = r.Spec.undoing(head); err != nil {
		return nil, err
	}
	draft, err := b.renderSpec(ctx, r, true)
	if err != nil {
		return nil, err
	}
	if _, undone := head.Hold[chartInput]; !undone {
		inputs.Repository = draft.Inputs.Repository
		inputs.Version = draft.Inputs.Version
		inputs.Archive = draft.Inputs.Archive
	}
	draft.Inputs = inputs
	draft.Operation = rollout.Upgrade
	draft.Restores = head.Restores
	draft.Undoes = head.Undoes
	draft.Hold = head.Hold
	draft.Cause = r.Spec.kubernetesCause(head) + "An input that the rollback did not undo has changed."
	draft.keepCRDs(head)
	if r.Spec.Policy == "" {
		draft.keepSignature(r)
	}
	return draft, nil
}

// undoing returns the spec with the inputs that a rollback undid as the restored revision has them.
func (s ResolvedSpec) undoing(head *rollout.Revision) (*ResolvedSpec, error) {
	var old v1.AddonSpec
	if err := json.Unmarshal(head.Spec, &old); err != nil {
		return nil, err
	}
	s.addon = s.addon.DeepCopy()
	s.secret = s.secret || head.Secret
	spec := &s.addon.Spec
	order := s.files
	undone := func(name string) bool {
		_, held := head.Hold[name]
		return held
	}
	if undone(chartInput) {
		spec.Chart = old.Chart
		s.entry.ChartVersion = head.Entry.ChartVersion
		s.entry.ChartDigest = head.Entry.ChartDigest
		s.Policy = "" // The way back depends on no signature.
		s.Inputs = inputsOf(old.Chart)
		s.Inputs.Version = head.Chart.Version
		s.Inputs.Archive = head.Chart.Digest
	}
	if undone(valuesInput) {
		spec.Values = old.Values
		spec.ValuesYAML = old.ValuesYAML
	}
	if undone(entryInput) {
		s.entry.Values = head.Entry.Values
	}
	if undone(patchesInput) {
		spec.Patches = old.Patches
	}
	if undone(valuesFromInput) {
		spec.ValuesFrom = old.ValuesFrom
		order = head.ValuesFrom
	}
	spec.Kubernetes = s.entries()
	current := s.files
	s.files = nil
	for _, file := range order {
		from := current
		if undone(file.Source) {
			from = head.ValuesFrom
		}
		if i := slices.IndexFunc(from, func(f rollout.ValuesFile) bool { return f.Source == file.Source }); i >= 0 {
			file.Data = from[i].Data
			s.files = append(s.files, file)
		}
	}
	return &s, s.merge()
}
