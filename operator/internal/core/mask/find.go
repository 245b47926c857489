package mask

import (
	"bytes"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Find works out which values are secret. It compares a render with decoys, a second render that was given none of the secret inputs.
// Whatever only the first has is made from a secret, or was generated. decoys is nil if there is no second render.
func Find(objects, decoys []object.Manifest, inputs []string) *Secrets {
	s := &Secrets{All: decoys == nil}
	if s.All { // All masks only strings. A number or a key is masked only if its digest is listed.
		for _, input := range inputs {
			s.Values = append(s.Values, digest(input))
			s.Keys = append(s.Keys, digest(input))
		}
	} else {
		leaves, keys := onlyIn(objects, Mark(decoys)) // Objects that are kept from a revision have the mark already.
		for _, l := range leaves {
			s.add(l)
		}
		s.Keys = keys
	}
	contents := secretContents(objects)
	eachLeaf(templated(objects), func(l leaf) {
		if slices.ContainsFunc(contents, func(content string) bool { return strings.Contains(l.text, content) }) {
			s.add(l)
		}
	})
	for _, secret := range slices.Concat(inputs, contents) {
		if len(secret) >= shortestSecret {
			s.Values = append(s.Values, digest(secret))
			s.Lengths = append(s.Lengths, len(secret))
		}
	}
	s.Values = sorted(s.Values)
	s.Lengths = sorted(s.Lengths)
	s.Keys = sorted(s.Keys)
	s.Places = sorted(s.Places)
	return s
}

// templated leaves out the crds folder. No value reaches its files, which can be most of a chart.
func templated(objects []object.Manifest) []object.Manifest {
	return slices.DeleteFunc(slices.Clone(objects), func(m object.Manifest) bool { return m.Early && m.IsCRD() })
}

func (s *Secrets) add(l leaf) {
	s.Values = append(s.Values, digest(l.text))
	s.Places = append(s.Places, digest(string(l.place)))
}

// onlyIn returns the values that the decoys do not have in the same place, and digests of the keys that they have nowhere.
func onlyIn(objects, decoys []object.Manifest) (leaves []leaf, keys digests) {
	for i, m := range objects {
		decoy := counterpart(objects, decoys, i)
		if bytes.Equal(m.JSON, decoy.JSON) {
			continue
		}
		unmatched := map[leaf]int{}
		if decoy.JSON != nil {
			eachLeaf([]object.Manifest{decoy}, func(l leaf) { unmatched[l]++ })
		}
		eachLeaf([]object.Manifest{m}, func(l leaf) {
			unmatched[l]--
			if unmatched[l] < 0 {
				leaves = append(leaves, l)
			}
		})
		for _, key := range Keys(m.Tree()) {
			quoted := append(field.JSON(key), ':')
			hasKey := func(other object.Manifest) bool { return bytes.Contains(other.JSON, quoted) }
			if !hasKey(decoy) && !slices.ContainsFunc(decoys, hasKey) {
				keys = append(keys, digest(key))
			}
		}
	}
	return leaves, keys
}

// counterpart finds an object among the decoys: by its name, or by its position if the name differs too.
func counterpart(objects, decoys []object.Manifest, i int) object.Manifest {
	m := objects[i]
	if j := slices.IndexFunc(decoys, func(decoy object.Manifest) bool { return decoy.ObjectRef == m.ObjectRef }); j >= 0 {
		return decoys[j]
	}
	if len(objects) == len(decoys) && decoys[i].Kind == m.Kind {
		return object.Manifest{ID: m.ID, JSON: decoys[i].JSON}
	}
	return object.Manifest{}
}

// Keys lists the keys of all the maps in a value.
func Keys(node any) (keys []string) {
	for key, inner := range field.At[field.Tree](node) {
		keys = append(append(keys, key), Keys(inner)...)
	}
	for _, inner := range field.At[[]any](node) {
		keys = append(keys, Keys(inner)...)
	}
	return keys
}

// secretContents lists what the Secrets among some objects hold: as text, in base64 and as part of a URL.
func secretContents(objects []object.Manifest) (contents []string) {
	for _, m := range objects {
		if !m.Is("Secret") {
			continue
		}
		for encoded := range maps.Values(field.Labels(m.Tree(), "data")) {
			plain, _ := base64.StdEncoding.DecodeString(encoded)
			if len(plain) >= shortestSecret && !isCertificate(encoded) {
				contents = append(contents, string(plain), encoded, url.QueryEscape(string(plain)))
			}
		}
	}
	return sorted(contents)
}

// isCertificate reports whether a text, or its base64, has certificates and no private key.
func isCertificate(text string) bool {
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
		text = string(plain)
	}
	return strings.HasPrefix(text, "-----BEGIN CERTIFICATE") && !strings.Contains(text, "PRIVATE KEY")
}

// Leaks reports whether a chart puts the value of one of its Secrets into another object.
func Leaks(objects []object.Manifest) bool {
	return slices.ContainsFunc(secretContents(objects), func(content string) bool {
		quoted := bytes.Trim(field.JSON(content), `"`)
		return slices.ContainsFunc(objects, func(m object.Manifest) bool { return !m.Is("Secret") && bytes.Contains(m.JSON, quoted) })
	})
}

// LeaksGenerated reports whether two renders of the same inputs differ, outside their Secrets, in what could be a password.
func LeaksGenerated(objects, again []object.Manifest) bool {
	leaves, _ := onlyIn(objects, again)
	return slices.ContainsFunc(leaves, func(l leaf) bool {
		return !l.isSecretData() && l.route() != "metadata\x00name" && longWords(l.text) != nil && !isCertificate(l.text)
	})
}
