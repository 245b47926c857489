package build

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

// listedKeys bounds the keys that a cause names for one source.
const listedKeys = 8

// valuesBySource has each source's values, under the name that a cause gives it. Those that do not parse are left out.
func valuesBySource(spec v1.AddonSpec, entry v1.KubernetesEntry, files []rollout.ValuesFile) map[string]field.Tree {
	all := map[string]field.Tree{}
	for _, file := range files {
		all[file.Source], _ = parse(file)
	}
	inline := map[string]v1.AddonSpec{
		"spec.values": {Values: spec.Values}, "spec.valuesYAML": {ValuesYAML: spec.ValuesYAML}, entrySource: {Values: entry.Values},
	}
	for name, part := range inline {
		data, _ := addons.MergeStoredValues(nil, part)
		all[name], _ = field.Decode(data)
	}
	return all
}

// changedValues names the keys that differ from an earlier revision's, and where each is set. It names no value.
func (s *ResolvedSpec) changedValues(head *rollout.Revision, archive addons.Archive) string {
	var old v1.AddonSpec
	if s.Inputs.Values == head.Inputs.Values || json.Unmarshal(head.Spec, &old) != nil {
		return ""
	}
	files := s.files
	if head.ValuesFrom == nil && len(old.ValuesFrom) > 0 {
		files = nil // An older release did not store the sources.
	}
	before, now := valuesBySource(old, head.Entry, head.ValuesFrom), valuesBySource(s.addon.Spec, s.entry, files)
	secretKeys := s.secretKeys(archive, head.ValuesFrom)
	var parts []string
	for _, source := range keysOf(before, now) {
		keys := changedKeys(nil, before[source], now[source], secretKeys)
		if len(keys) > listedKeys {
			keys = append(keys[:listedKeys], fmt.Sprintf("%d more", len(keys)-listedKeys))
		}
		if keys != nil {
			parts = append(parts, strings.Join(keys, ", ")+" in "+source)
		}
	}
	return strings.Join(parts, "; ")
}

func keysOf[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// changedKeys lists the paths in which two sets of values differ. In place of a secret key, it names the map that has it.
func changedKeys(path []string, old, next field.Tree, secretKeys []string) (keys []string) {
	name := func(path []string) string { return strings.TrimPrefix(field.Format(field.Named(path...)), ".") }
	for _, key := range keysOf(old, next) {
		inner := append(slices.Clone(path), key)
		a, b := field.At[field.Tree](old, key), field.At[field.Tree](next, key)
		_, had := old[key]
		_, has := next[key]
		wasMapOrAbsent := a != nil || !had
		isMapOrAbsent := b != nil || !has
		switch {
		case had == has && reflect.DeepEqual(old[key], next[key]):
		case slices.Contains(secretKeys, key):
			keys = append(keys, cmp.Or(name(path), "a secret key"))
		case wasMapOrAbsent && isMapOrAbsent && len(a)+len(b) > 0:
			keys = append(keys, changedKeys(inner, a, b, secretKeys)...)
		default:
			keys = append(keys, name(inner))
		}
	}
	return slices.Compact(keys)
}

// authorOf says who has caused a draft, and returns the claims that the next one is compared with.
func (d *Draft) authorOf(r Request) (by, claims store.Author) {
	addon, head := r.View.Addon, r.Head
	claims = author.Claims(addon.Annotations)
	switch {
	case head == nil:
		return author.OfSpec(addon, author.Earlier{}), claims
	case d.Operation == rollout.Rollback || r.Spec == nil:
		return d.Author, head.Claims
	case r.State.Pending.Retry != "":
		return author.OfRequest(addon, v1.RetryAnnotation), claims
	case r.Spec.changedSource(head) != nil:
		return author.OfSource(r.Spec.changedSource(head), addon, head.Claims), claims
	case addon.Generation != head.Generation:
		return author.OfSpec(addon, author.Earlier{Spec: head.Spec, Claims: head.Claims, Created: head.Created}), claims
	}
	return store.Author{}, claims
}

// changedSource returns the first Secret or ConfigMap whose content differs from what a revision was made from.
func (s *ResolvedSpec) changedSource(head *rollout.Revision) field.Tree {
	for _, id := range inputSources(s.addon) {
		changed := slices.ContainsFunc(s.files, func(file rollout.ValuesFile) bool {
			return strings.HasPrefix(file.Source, id.String()+" key ") && slices.ContainsFunc(head.ValuesFrom, func(old rollout.ValuesFile) bool {
				return old.Source == file.Source && !bytes.Equal(old.Data, file.Data)
			})
		})
		from := s.addon.Spec.Chart.From
		holdsChart := from != nil && id == SourceID(s.addon, from.Kind, from.Namespace, from.Name)
		onlyChartChanged := holdsChart && s.Inputs.Archive != head.Inputs.Archive && s.addon.Generation == head.Generation
		isCause := changed || onlyChartChanged
		if live := s.sources[id]; live != nil && isCause {
			return live.Tree()
		}
	}
	return nil
}
