// Package mask keeps secret values out of the log, the status and diffs.
package mask

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/credential"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

const (
	// longestValue bounds what one change adds to the log, and longestSearched the work of finding secrets in it.
	longestValue, longestSearched = 4 << 10, 16 << 10
	maskedPrefix                  = "masked:"
)

// Masker masks one addon's values.
type Masker struct {
	// Key makes digests useless for guessing. It is kept with the revisions, never in the log.
	Key []byte
	// Secrets is nil if no secret has reached any object but a Secret.
	Secrets *Secrets
	// Vocabulary is nil if the addon has no secrets at all.
	Vocabulary *Vocabulary
}

// Digest returns a keyed digest of the parts.
func (m Masker) Digest(parts ...[]byte) string {
	mac := hmac.New(sha256.New, m.Key)
	for _, part := range parts {
		mac.Write(part)
		mac.Write([]byte{0})
	}
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

func isSecret(object v1.ObjectRef) bool { return object.Group == "" && object.Kind == "Secret" }

// Value returns the value of a field as it may be shown. An absent one is nil.
func (m Masker) Value(object v1.ObjectRef, path field.Path, value any) json.RawMessage {
	if value == nil {
		return nil
	}
	shown := field.JSON(m.field(object, path, value))
	if len(shown) > longestValue {
		return field.JSON(fmt.Sprintf("%d bytes:%s", len(shown), m.Digest(shown)[:12]))
	}
	// The log's encoder escapes markup, and a value must compare equal after a replay.
	escaped, _ := json.Marshal(json.RawMessage(shown))
	return escaped
}

// Hides reports whether any part of a field's value is masked.
func (m Masker) Hides(object v1.ObjectRef, path field.Path, value any) bool {
	return !reflect.DeepEqual(m.field(object, path, value), value)
}

// field returns a masked copy of a field's value.
func (m Masker) field(object v1.ObjectRef, path field.Path, value any) any {
	tooLong := m.Secrets != nil && len(field.JSON(value)) > longestSearched
	all := isSecret(object) || tooLong
	if key := path[len(path)-1].FieldName; key != nil {
		all = all || m.isSecretField(itemName(path[:len(path)-1]), *key)
	}
	return m.copy(placeOf(object, path), value, all)
}

// itemName returns the name of the list item that a path leads to, if it leads to one.
func itemName(path field.Path) string {
	if len(path) == 0 || path[len(path)-1].Key == nil {
		return ""
	}
	for _, pair := range *path[len(path)-1].Key {
		if pair.Name == "name" {
			return fmt.Sprint(pair.Value.Unstructured())
		}
	}
	return ""
}

// isSecretField reports whether anything under a key is secret: kubectl's copy of an object, or the value of a variable that is named
// like a credential or that the chart takes from a Secret. name is that of the item that has the key.
func (m Masker) isSecretField(name, key string) bool {
	if key == "value" {
		return credential.Named(name) || m.Vocabulary.isSecretVariable(name)
	}
	return key == corev1.LastAppliedConfigAnnotation
}

// Object returns a whole object as it may be shown.
func (m Masker) Object(manifest object.Manifest) field.Tree {
	tree := manifest.Tree()
	for key, value := range tree {
		if key != "apiVersion" && key != "kind" {
			tree[key] = m.copy(placeOf(manifest.ObjectRef, field.Named(key)), value, isSecret(manifest.ObjectRef) && key == "data")
		}
	}
	field.Set(tree, field.Named("metadata", "name"), manifest.Name)
	if manifest.Namespace != "" {
		field.Set(tree, field.Named("metadata", "namespace"), manifest.Namespace)
	}
	return tree
}

// All masks each string and number in some values, in place.
func (m Masker) All(node any) any {
	return replaceLeaves(node, func(value any) any {
		if text := fmt.Sprint(value); !strings.HasPrefix(text, maskedPrefix) {
			return m.Text(text)
		}
		return value
	})
}

// replaceLeaves replaces each string and number in some values, in place.
func replaceLeaves(node any, replace func(any) any) any {
	switch node := node.(type) {
	case field.Tree:
		for key, inner := range node {
			node[key] = replaceLeaves(inner, replace)
		}
	case []any:
		for i, inner := range node {
			node[i] = replaceLeaves(inner, replace)
		}
	case string, int64, float64:
		return replace(node)
	}
	return node
}

// copy masks what is known to be secret, and with all every string too.
func (m Masker) copy(p place, value any, all bool) any {
	switch value := value.(type) {
	case field.Tree:
		tree := make(field.Tree, len(value))
		for key, inner := range value {
			inner = m.copy(p.in(key), inner, all || m.isSecretField(field.At[string](value, "name"), key))
			if m.isSecretKey(key) {
				key = m.Text(key)
			}
			tree[key] = inner
		}
		return tree
	case []any:
		list := make([]any, len(value))
		for i, inner := range value {
			list[i] = m.copy(p.in(field.AnyItem), inner, all)
		}
		return list
	}
	l, maskable := leafOf(p, value)
	if !maskable {
		return value
	}
	_, isText := value.(string)
	masksAll := all || m.Secrets.masksAllAt(p)
	masksText := isText && masksAll
	if masksText || m.Secrets.hides(l) || m.Vocabulary.hides(l) {
		return m.Text(l.text)
	}
	return value
}

// Text returns what stands for a secret text.
func (m Masker) Text(text string) string { return maskedPrefix + m.Digest([]byte(text))[:12] }

// Same reports whether two results of Value come from the same value, even if two revisions have masked different parts of it.
func (m Masker) Same(a, b json.RawMessage) bool {
	if !bytes.Contains(slices.Concat(a, b), []byte(maskedPrefix)) || a == nil || b == nil {
		return bytes.Equal(a, b)
	}
	whole := func(shown []byte) string {
		tree, _ := field.Decode(fmt.Appendf(nil, `{"value": %s}`, shown)) // Value has encoded it.
		return string(field.JSON(m.All(tree)))
	}
	return whole(a) == whole(b)
}

// isSecretKey reports whether a map's key is made from a secret.
func (m Masker) isSecretKey(key string) bool {
	return m.Secrets != nil && m.Secrets.Keys.has(digest(key))
}

// Coarsen replaces each difference whose path would show a secret, as a map's key or an item's name, with a difference of the
// enclosing field.
func (m Masker) Coarsen(differences []field.Difference, from, to field.Tree) (shown []field.Difference) {
	if m.Secrets == nil {
		return differences
	}
	for _, d := range differences {
		// A list that has only been reordered comes as its items' names, in a form that no digest matches.
		_, isList := d.To.([]any)
		reordered := isList && d.From != nil
		if path := m.Path(d.Path); len(path) < len(d.Path) || reordered {
			d.Path = path
			d.From, _ = field.Get(from, d.Path)
			d.To, _ = field.Get(to, d.Path)
		}
		if !slices.ContainsFunc(shown, func(other field.Difference) bool { return other.Path.Equals(d.Path) }) {
			shown = append(shown, d)
		}
	}
	return shown
}

// Path cuts a path short before a map's key or an item's name that is secret.
func (m Masker) Path(path field.Path) field.Path {
	if m.Secrets == nil {
		return path
	}
	if i := slices.IndexFunc(path, m.showsSecret); i > 0 {
		return path[:i]
	}
	return path
}

func (m Masker) showsSecret(element fieldpath.PathElement) bool {
	secret := func(v value.Value) bool { return m.Secrets.Values.has(digest(fmt.Sprint(v.Unstructured()))) }
	switch {
	case element.FieldName != nil:
		return m.isSecretKey(*element.FieldName)
	case element.Key != nil:
		return slices.ContainsFunc(*element.Key, func(pair value.Field) bool { return secret(pair.Value) })
	}
	return element.Value != nil && secret(*element.Value)
}
