// Package build makes the next revision of an addon: from its spec and sources, from
// a change in the cluster, or from an earlier revision. It writes nothing.
package build

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// Sources are the Secrets and ConfigMaps that an Addon refers to, as they were read. A missing one is nil.
type Sources map[object.ID]*object.Live

// SourceID identifies a Secret or a ConfigMap that an Addon refers to.
func SourceID(addon *v1.Addon, kind, namespace, name string) object.ID {
	return object.Core(kind, cmp.Or(namespace, addon.TargetNamespace()), name)
}

// inputSources lists the sources that decide what a revision is, and whether it may be made.
func inputSources(addon *v1.Addon) (ids []object.ID) {
	add := func(kind, namespace, name string) {
		if id := SourceID(addon, kind, namespace, name); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, from := range addon.Spec.ValuesFrom {
		add(from.Kind, from.Namespace, from.Name)
	}
	if from := addon.Spec.Chart.From; from != nil {
		add(from.Kind, from.Namespace, from.Name)
	}
	if verify := addon.Spec.Chart.Verify; verify != nil && verify.SecretRef != nil {
		add("Secret", verify.SecretRef.Namespace, verify.SecretRef.Name)
	}
	return ids
}

// SourceIDs lists all that an Addon refers to. They have no label, so they must be followed by name.
func SourceIDs(addon *v1.Addon) []object.ID {
	ids := inputSources(addon)
	if ref := addon.Spec.Chart.SecretRef; ref != nil {
		ids = append(ids, SourceID(addon, "Secret", ref.Namespace, ref.Name))
	}
	return ids
}

// ReadSources reads an Addon's sources.
func ReadSources(ctx context.Context, s *cache.View) (Sources, error) {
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
	for _, id := range inputSources(addon) {
		status := v1.SourceStatus{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
		if live := s[id]; live != nil {
			status.UID = live.UID
			status.ResourceVersion = live.ResourceVersion
		}
		seen = append(seen, status)
	}
	return seen
}

// Version changes whenever the spec or any source does, and with the version of Kubernetes if the spec depends on that.
func (s Sources) Version(addon *v1.Addon, kubeVersion string) string {
	version := fmt.Sprint(addon.Generation)
	if len(addon.Spec.Kubernetes) > 0 {
		version += "/" + kubeVersion
	}
	for _, id := range SourceIDs(addon) {
		version += "/"
		if s[id] != nil {
			version += s[id].ResourceVersion
		}
	}
	return version
}

// data returns the keys of a Secret or a ConfigMap.
func (s Sources) data(id object.ID) (map[string][]byte, error) {
	if s[id] == nil {
		missing := problem.New(problem.Terminal, problem.SourceMissing, "%s does not exist", id)
		missing.Object = id.ObjectRef
		return nil, missing
	}
	return s[id].Data()
}

// Secret returns the data of a Secret that an Addon refers to, or nil if the reference is.
func (s Sources) Secret(addon *v1.Addon, ref *v1.SecretRef) (map[string][]byte, error) {
	if ref == nil {
		return nil, nil
	}
	return s.data(SourceID(addon, "Secret", ref.Namespace, ref.Name))
}

func (s Sources) key(id object.ID, key string) ([]byte, error) {
	data, err := s.data(id)
	if _, found := data[key]; err == nil && !found {
		return nil, problem.New(problem.Terminal, problem.SourceMissing, "%s has no key %q, only %q", id, key, slices.Sorted(maps.Keys(data)))
	}
	return data[key], err
}
