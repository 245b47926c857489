package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/store/progress"
)

// findSecrets renders a draft again without its secret inputs, to learn which of its values are made from one or are generated.
func (b *Builder) findSecrets(ctx context.Context, r Request, d *Draft, cluster addons.Cluster) error {
	if !d.Secret && !d.Generates {
		return nil
	}
	secretKeys := r.Spec.secretKeys(d.Archive, nil)
	inputs := slices.Clone(secretKeys)
	decoyValues, decoyErr := r.Spec.valuesWith(func(secrets field.Tree) any {
		decoy, replaced := mask.Decoys(renameKeys(secrets, secretKeys, mask.Decoy))
		inputs = append(inputs, replaced...)
		return decoy
	})
	publicValues, publicErr := r.Spec.valuesWith(func(field.Tree) any { return field.Tree{} })
	if err := cmp.Or(decoyErr, publicErr); err != nil {
		return err
	}
	withDecoys := r.input(d.Archive, d.Release, cluster)
	withDecoys.Values = decoyValues
	withDecoys.Lookup = r.lookupWith(decoySecrets)
	// A chart may check what it reads, and refuse a decoy. It may still render as at its install, when there was no Secret to look up.
	withoutLookups := withDecoys
	withoutLookups.Upgrade = false
	withoutLookups.Lookup = r.lookupWith(func([]byte) ([]byte, error) { return nil, nil })
	withoutSecrets := withoutLookups
	withoutSecrets.Values = publicValues

	decoys := b.renderFirst(ctx, d, withDecoys, withoutLookups, withoutSecrets)
	if d.Secret || mask.LeaksGenerated(d.All(), decoys) {
		d.setSecrets(mask.Find(d.All(), decoys, inputs))
	}
	return ctx.Err()
}

// renderFirst returns the objects and hooks for the first input that the chart accepts, or nil if it accepts none.
func (b *Builder) renderFirst(ctx context.Context, d *Draft, inputs ...addons.Input) []object.Manifest {
	for _, input := range inputs {
		output, err := b.Renderer.Render(ctx, input)
		if err != nil {
			continue
		}
		decoy := &Draft{Revision: rollout.Revision{Selectors: d.Selectors}}
		decoy.Objects = inApplyOrder(rendered.Manifests(output.Objects))
		decoy.Hooks = rendered.Hooks(output.Hooks)
		decoy.keepSelectors(nil)
		return decoy.All()
	}
	return nil
}

func (d *Draft) setSecrets(secrets *mask.Secrets) {
	d.Secret = true
	d.Secrets = secrets
	if d.Found != nil && !d.Found.Secret { // The former installer ran the same chart, so its objects have such values too.
		d.Found.Secret = true
		d.Found = d.Found.After(nil, progress.State{})
	}
}

// lookupWith answers a template's lookups, with any Secret replaced.
func (r Request) lookupWith(replace func([]byte) ([]byte, error)) addons.Lookup {
	return func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
		data, err := r.lookup(ctx, apiVersion, kind, namespace, name)
		if data != nil && apiVersion == "v1" && kind == "Secret" {
			return replace(data)
		}
		return data, err
	}
}

// secretKeys lists the keys in the values from Secrets, current or earlier, that neither the chart nor the public values mention.
// Such a key may be a token.
func (s *ResolvedSpec) secretKeys(archive addons.Archive, earlier []rollout.ValuesFile) (keys []string) {
	public := field.JSON(s.addon.Spec)
	for _, file := range slices.Concat(s.files, earlier) {
		switch {
		case !isSecret(file):
			public = append(public, file.Data...)
		case file.TargetPath == "":
			tree, _ := parse(file) // Values that do not parse have no keys to show.
			keys = append(keys, mask.Keys(tree)...)
		}
	}
	return archive.Unmentioned(slices.DeleteFunc(keys, func(key string) bool { return bytes.Contains(public, []byte(key)) }))
}

// renameKeys returns a copy of some values, with the listed keys replaced.
func renameKeys(node any, keys []string, rename func(string) string) any {
	switch node := node.(type) {
	case field.Tree:
		tree := field.Tree{}
		for key, inner := range node {
			if slices.Contains(keys, key) {
				key = rename(key)
			}
			tree[key] = renameKeys(inner, keys, rename)
		}
		return tree
	case []any:
		list := make([]any, len(node))
		for i, inner := range node {
			list[i] = renameKeys(inner, keys, rename)
		}
		return list
	}
	return node
}

func isSecret(file rollout.ValuesFile) bool { return strings.HasPrefix(file.Source, "Secret ") }

// parse returns one source's values.
func parse(file rollout.ValuesFile) (field.Tree, error) {
	data, err := addons.MergeStoredValues([]addons.ValuesFile{addons.ValuesFile(file)}, v1.AddonSpec{})
	if err != nil {
		return nil, err
	}
	return field.Decode(data)
}

// valuesWith merges the values, with those from Secrets replaced.
func (s ResolvedSpec) valuesWith(replace func(field.Tree) any) ([]byte, error) {
	s.files = slices.Clone(s.files)
	for i, file := range s.files {
		if isSecret(file) {
			tree, err := parse(file)
			if err != nil {
				return nil, err
			}
			s.files[i].Data = field.JSON(replace(tree))
			s.files[i].TargetPath = ""
		}
	}
	err := s.merge()
	return s.values, err
}

// ValuesOf returns the values that a revision was rendered with, without the chart's defaults. archive is its chart.
func ValuesOf(rev *rollout.Revision, archive addons.Archive, showSecrets bool) (field.Tree, error) {
	s := storedSpec(rev)
	if s == nil {
		return nil, fmt.Errorf("revision %d holds what an adoption found, and has no values", rev.Number)
	}
	if s.files == nil && slices.ContainsFunc(s.addon.Spec.ValuesFrom, func(from v1.ValuesSource) bool { return !from.Optional }) {
		return nil, fmt.Errorf("an older release made revision %d, and did not store what valuesFrom held", rev.Number)
	}
	secretKeys := s.secretKeys(archive, nil)
	values, err := s.valuesWith(func(secrets field.Tree) any {
		if showSecrets {
			return secrets
		}
		return rev.Mask().All(renameKeys(secrets, secretKeys, rev.Mask().Text))
	})
	if err != nil {
		return nil, err
	}
	return field.Decode(values)
}

// decoySecrets replaces the data of a Secret, or of each in a list. kubectl's annotation holds that too.
func decoySecrets(data []byte) ([]byte, error) {
	tree, err := field.Decode(data)
	for _, secret := range append(field.At[[]any](tree, "items"), tree) {
		mask.Decoys(field.At[field.Tree](secret, "metadata", "annotations"))
		values := field.At[field.Tree](secret, "data")
		for key, encoded := range values {
			plain, _ := base64.StdEncoding.DecodeString(field.At[string](encoded)) // The server has validated it.
			values[key] = base64.StdEncoding.EncodeToString([]byte(mask.Decoy(string(plain))))
		}
	}
	return field.JSON(tree), err
}
