// Package candidate makes the next revision of an addon: from its spec and sources, from
// a change in the cluster, or from an earlier revision. It writes nothing.
package candidate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/apply"
	"ballast.sh/ballast/operator/internal/field"
	"ballast.sh/ballast/operator/internal/object"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
)

// Sources are the Secrets and ConfigMaps that an Addon refers to, as they were read. A missing one is nil.
type Sources map[object.ID]*object.Live

func source(addon *v1.Addon, kind, namespace, name string) object.ID {
	return object.Core(kind, cmp.Or(namespace, addon.TargetNamespace()), name)
}

// rendered lists the sources that go into a render.
func rendered(addon *v1.Addon) (ids []object.ID) {
	for _, from := range addon.Spec.ValuesFrom {
		if id := source(addon, from.Kind, from.Namespace, from.Name); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if from := addon.Spec.Chart.From; from != nil && !slices.Contains(ids, source(addon, from.Kind, from.Namespace, from.Name)) {
		ids = append(ids, source(addon, from.Kind, from.Namespace, from.Name))
	}
	return ids
}

// SourceIDs lists all that an Addon refers to. They have no label, so they must be followed by name.
func SourceIDs(addon *v1.Addon) []object.ID {
	ids := rendered(addon)
	if ref := addon.Spec.Chart.SecretRef; ref != nil {
		ids = append(ids, source(addon, "Secret", ref.Namespace, ref.Name))
	}
	return ids
}

// ReadSources reads an Addon's sources.
func ReadSources(ctx context.Context, s *apply.Session) (Sources, error) {
	sources := Sources{}
	for _, id := range SourceIDs(s.Addon) {
		var err error
		if sources[id], err = s.Find(ctx, id, true); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// Status lists the sources as status.sources does.
func (s Sources) Status(addon *v1.Addon) (seen []v1.SourceStatus) {
	for _, id := range rendered(addon) {
		status := v1.SourceStatus{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
		if live := s[id]; live != nil {
			status.UID, status.ResourceVersion = live.UID, live.ResourceVersion
		}
		seen = append(seen, status)
	}
	return seen
}

// Version changes whenever the spec or any source does.
func (s Sources) Version(addon *v1.Addon) string {
	version := fmt.Sprint(addon.Generation)
	for _, id := range SourceIDs(addon) {
		if version += "/"; s[id] != nil {
			version += s[id].ResourceVersion
		}
	}
	return version
}

// data returns the keys of a Secret or a ConfigMap.
func (s Sources) data(id object.ID) (map[string][]byte, error) {
	if s[id] == nil {
		return nil, problem.New(problem.Final, problem.SourceMissing, "%s does not exist", id)
	}
	var binary struct{ Data, BinaryData map[string][]byte }
	if id.Kind == "Secret" {
		err := json.Unmarshal(s[id].JSON, &binary)
		return binary.Data, err
	}
	text := struct {
		Data       map[string]string
		BinaryData map[string][]byte
	}{BinaryData: map[string][]byte{}}
	err := json.Unmarshal(s[id].JSON, &text)
	for key, value := range text.Data {
		text.BinaryData[key] = []byte(value)
	}
	return text.BinaryData, err
}

func (s Sources) key(id object.ID, key string) ([]byte, error) {
	data, err := s.data(id)
	if _, found := data[key]; err == nil && !found {
		return nil, problem.New(problem.Final, problem.SourceMissing, "%s has no key %q, only %q", id, key, slices.Sorted(maps.Keys(data)))
	}
	return data[key], err
}

// Wish is what an Addon asks for, with its sources read and its values merged.
type Wish struct {
	Inputs revision.Inputs

	values  []byte
	secret  bool
	archive []byte
	sources Sources
}

// NewWish merges an Addon's values, and identifies its inputs.
func NewWish(addon *v1.Addon, sources Sources) (*Wish, error) {
	chart := addon.Spec.Chart
	w := &Wish{sources: sources, Inputs: revision.Inputs{Repository: chart.Repository, Chart: chart.Name, Version: chart.Version, Archive: chart.Digest}}
	files, err := w.valuesFiles(addon)
	if err != nil {
		return nil, err
	}
	if w.values, err = addons.MergeValues(files, addon.Spec); err != nil {
		return nil, err
	}
	w.Inputs.Values = digest(w.values)
	if len(addon.Spec.Patches) > 0 {
		w.Inputs.Patches = digest(field.JSON(addon.Spec.Patches))
	}
	if from := chart.From; from != nil {
		if w.archive, err = sources.key(source(addon, from.Kind, from.Namespace, from.Name), cmp.Or(from.Key, "chart.tgz")); err != nil {
			return nil, err
		}
		archive, err := addons.Open(chart, w.archive)
		if err != nil {
			return nil, err
		}
		w.Inputs.Version, w.Inputs.Archive = archive.Version, archive.Digest
	}
	return w, nil
}

func (w *Wish) valuesFiles(addon *v1.Addon) (files []addons.ValuesFile, err error) {
	for _, from := range addon.Spec.ValuesFrom {
		id, key := source(addon, from.Kind, from.Namespace, from.Name), cmp.Or(from.Key, "values.yaml")
		data, err := w.sources.key(id, key)
		if err != nil && from.Optional {
			continue
		}
		if err != nil {
			return nil, err
		}
		w.secret = w.secret || id.Kind == "Secret"
		files = append(files, addons.ValuesFile{
			Source: fmt.Sprintf("%s key %s", id, key), Data: data, TargetPath: from.TargetPath,
		})
	}
	return files, nil
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
