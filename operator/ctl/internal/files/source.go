package files

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// Source is a Secret or ConfigMap. It is checked only if an Addon refers to it.
type Source struct {
	v1.ObjectRef

	place Place
	json  []byte
	// loss is set if its document repeats a key.
	loss error
	// wantedIn has the namespaces in which Addons look for it. A source that names no namespace may match several, which is an error.
	wantedIn []string
}

// SourcesOf returns those of an Addon's sources that are in the files. One that is invalid, repeated or ambiguous is a usage error.
func (s *Set) SourcesOf(addon *v1.Addon) (build.Sources, error) {
	sources := build.Sources{}
	for _, id := range build.SourceIDs(addon) {
		live, err := s.source(id)
		if live == nil && err == nil {
			err = s.checkNotHashed(id.ObjectRef, s.Has(addon.Name))
		}
		if err != nil {
			return nil, exit.Usage.Errorf("%w", err)
		}
		if live != nil {
			sources[id] = live
		}
	}
	return sources, nil
}

// CheckSources returns the first error that SourcesOf has for one of the Addons.
func (s *Set) CheckSources() error {
	for _, addon := range s.Addons {
		if _, err := s.SourcesOf(addon.Addon); err != nil {
			return err
		}
	}
	return nil
}

// source returns the files' version of a Secret or ConfigMap, or nil if they have none.
func (s *Set) source(id object.ID) (*object.Live, error) {
	matches := slices.DeleteFunc(slices.Clone(s.Sources), func(source Source) bool { return !source.standsFor(id.ObjectRef) })
	if len(matches) == 0 {
		return nil, nil
	}
	source := matches[0]
	switch {
	case len(matches) > 1:
		return nil, fmt.Errorf("%s: %s %s is also in %s; remove one, or give each its own metadata.namespace",
			matches[1].place, id.Kind, id.Name, source.place)
	case len(source.wantedIn) > 1:
		return nil, fmt.Errorf("%s: %s %s has no namespace, and Addons look for it in the namespaces %s; set its metadata.namespace",
			source.place, id.Kind, id.Name, strings.Join(source.wantedIn, " and "))
	}
	live := &object.Live{ID: id, JSON: source.json}
	if err := source.check(live); err != nil {
		return nil, fmt.Errorf("%s: %s %s: %w", source.place, id.Kind, id.Name, err)
	}
	return live, nil
}

func (s Source) standsFor(ref v1.ObjectRef) bool {
	switch {
	case s.Kind != ref.Kind || s.Name != ref.Name:
		return false
	case s.Namespace != "":
		return s.Namespace == ref.Namespace
	}
	return s.wantedIn == nil || slices.Contains(s.wantedIn, ref.Namespace)
}

// withNamespacesFrom sets each source's wantedIn from the references of some Addons, unless it is set already. That is how a source
// that names no namespace gets one. A namespace that has its own source of that name counts only if there is no other.
func withNamespacesFrom(addons []*v1.Addon, sources []Source) []Source {
	wanted := map[v1.ObjectRef][]string{}
	for _, addon := range addons {
		for _, id := range build.SourceIDs(addon) {
			bare := v1.ObjectRef{Kind: id.Kind, Name: id.Name}
			wanted[bare] = append(wanted[bare], id.Namespace)
			wanted[id.ObjectRef] = []string{id.Namespace}
		}
	}
	placed := slices.Clone(sources)
	for i, source := range placed {
		if source.wantedIn != nil {
			continue
		}
		namespaces := slices.Compact(slices.Sorted(slices.Values(wanted[source.ObjectRef])))
		lacking := slices.DeleteFunc(slices.Clone(namespaces), func(namespace string) bool {
			own := v1.ObjectRef{Kind: source.Kind, Namespace: namespace, Name: source.Name}
			return slices.ContainsFunc(sources, func(other Source) bool { return other.ObjectRef == own })
		})
		if len(lacking) > 0 {
			namespaces = lacking
		}
		placed[i].wantedIn = namespaces
	}
	return placed
}

// generatorHash is the suffix that Kustomize gives to the name of a generated Secret or ConfigMap.
var generatorHash = regexp.MustCompile(`^-[2456789bcdfghkmt]{10}$`)

// checkNotHashed catches the output of a kustomize build that has renamed a source and not the reference to it.
// The Addon would go on with whatever the cluster has under the bare name.
func (s *Set) checkNotHashed(ref v1.ObjectRef, addonIsInFiles bool) error {
	for _, source := range s.Sources {
		suffix, hasPrefix := strings.CutPrefix(source.Name, ref.Name)
		isHashed := source.Kind == ref.Kind && hasPrefix && generatorHash.MatchString(suffix)
		isMeant := addonIsInFiles || source.Namespace == "" || source.Namespace == ref.Namespace
		if isHashed && isMeant && source.wantedIn == nil {
			return fmt.Errorf("%s: an Addon refers to %s, which Kustomize has generated as %s; "+
				"correct the reference, give the kustomization with -k, or set generatorOptions.disableNameSuffixHash in it",
				source.place, ref, source.ObjectRef)
		}
	}
	return nil
}

// sopsValue is what SOPS writes in place of a value. It can also be inside one, as when a generator is given an encrypted values file.
var sopsValue = regexp.MustCompile(`ENC\[AES256_GCM,data:`)

var errEncrypted = errors.New("it is encrypted with SOPS; decrypt it first, or leave its file out")

// check refuses a source that the cluster would not get as its author meant it.
func (s Source) check(live *object.Live) error {
	if s.loss != nil {
		return s.loss
	}
	if sopsValue.Match(s.json) {
		return errEncrypted
	}
	data, err := live.Data()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(data)), sopsValue.Match) {
		return errEncrypted
	}
	var typed runtime.Object = &corev1.ConfigMap{}
	if s.Kind == "Secret" {
		typed = &corev1.Secret{}
	}
	unknown, err := strictjson.UnmarshalStrict(s.json, typed, strictjson.DisallowUnknownFields)
	switch {
	case err != nil:
		return err
	case len(unknown) > 0:
		return inOneLine(unknown)
	case typed.GetObjectKind().GroupVersionKind().Version == "":
		return errors.New("it has no apiVersion")
	}
	return nil
}
