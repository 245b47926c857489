package capture

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/credential"
	"ballast.sh/ballast/operator/internal/core/field"
)

// shortestPart keeps a value such as 1 or v1 from counting as found within a longer text.
const shortestPart = 4

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{6,}={0,2}`)

// secretTexts are the contents of some Secrets: as they are stored, decoded, and with any base64 within them decoded too.
type secretTexts []string

func secretTextsOf(pairs []pair) (texts secretTexts) {
	for _, p := range pairs {
		if !p.id().Is("Secret") {
			continue
		}
		for _, secret := range []field.Tree{p.rendered, p.live} {
			for encoded := range maps.Values(field.Labels(secret, "data")) {
				plain, _ := base64.StdEncoding.DecodeString(encoded) // The server has accepted it.
				texts = append(texts, encoded, strings.TrimSpace(string(plain)))
				texts = append(texts, decodedParts(string(plain))...)
			}
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func decodedParts(text string) (parts []string) {
	for _, run := range base64Run.FindAllString(text, -1) {
		if plain, err := base64.StdEncoding.DecodeString(run); err == nil {
			parts = append(parts, string(plain))
		}
	}
	return parts
}

// within reports whether a text has the whole of a secret in it, as a URL has a password.
func (s secretTexts) within(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return len(secret) >= shortestPart && strings.Contains(text, secret) })
}

// reveals reports whether a text is in a secret, in a form that templates give it, or has one in it.
func (s secretTexts) reveals(text string) bool {
	text = strings.TrimSpace(text)
	escaped, _ := json.Marshal(text)
	// A text of several lines may have been indented.
	longestLine := slices.MaxFunc(strings.Split(text, "\n"), func(a, b string) int { return len(a) - len(b) })
	forms := []string{
		text, strings.TrimSpace(longestLine), url.QueryEscape(text), strings.ReplaceAll(text, "'", "''"),
		string(bytes.Trim(escaped, `"`)), string(bytes.Trim(field.JSON(text), `"`)),
	}
	return slices.Contains(s, text) || s.within(text) || slices.ContainsFunc(forms, func(form string) bool {
		return len(form) >= shortestPart && slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(secret, form) })
	})
}

// anyText reports whether any string or number in a value passes a test.
func anyText(value any, test func(string) bool) bool {
	switch value := value.(type) {
	case field.Tree:
		return anyText(slices.Collect(maps.Values(value)), test)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return anyText(item, test) })
	case string, int64, float64:
		return test(fmt.Sprint(value))
	}
	return false
}

// TakeSecretValues removes from the values, and returns, those that are in the release's Secrets or that look like credentials.
func (r *Result) TakeSecretValues() field.Tree {
	r.Values, _ = field.Decode(field.JSON(r.Values)) // The readers' own types become plain ones.
	all := runtime.DeepCopyJSON(r.Values)
	taken := r.secrets.take(r.Values)
	for _, path := range r.SecretPaths {
		value, _ := field.Get(all, path)
		field.Set(taken, path, value)
		field.Remove(r.Values, path)
	}
	return taken
}

// take moves a list as a whole, since lists are not merged.
func (s secretTexts) take(values field.Tree) field.Tree {
	taken := field.Tree{}
	for key, value := range values {
		tree, isMap := value.(field.Tree)
		if !isMap {
			if slices.Contains(s, key) || credential.In(key, value) || anyText(value, s.reveals) {
				taken[key] = value
				delete(values, key)
			}
			continue
		}
		if inner := s.take(tree); len(inner) > 0 {
			taken[key] = inner
			if len(tree) == 0 {
				delete(values, key)
			}
		}
	}
	return taken
}

// SecretPatches names the targets of the patches that hold a secret. Unlike a value, a patch cannot be read from a Secret.
func (r Result) SecretPatches() (targets []string) {
	for _, patch := range r.Patches {
		documents, _ := addons.ReadDocuments([]byte(patch.Patch)) // A render says what is wrong with one that does not parse.
		for _, document := range documents {
			var body any
			_ = json.Unmarshal(document.JSON, &body) // ReadDocuments has encoded it.
			own := v1.Target{Kind: field.At[string](body, "kind"), Name: field.At[string](body, "metadata", "name")}
			target := cmp.Or(patch.Target, &own)
			if setsSecretData(target.Kind, body) || setsCredential(body) || anyText(body, r.secrets.within) {
				targets = append(targets, strings.TrimSpace(cmp.Or(target.Kind, "an object")+" "+target.Name))
			}
		}
	}
	return targets
}

// writes returns what a patch sets, under the pointer of each operation of a JSON patch, or under each top field of a merge patch.
func writes(patch any) field.Tree {
	written := field.Tree{}
	for key, value := range field.At[field.Tree](patch) {
		written["/"+key] = value
	}
	for _, operation := range field.At[[]any](patch) {
		written[field.At[string](operation, "path")] = field.At[any](operation, "value")
	}
	return written
}

func setsCredential(patch any) bool {
	return credential.In("", patch) || credential.In("", writes(patch))
}

func setsSecretData(kind string, patch any) bool {
	for pointer, value := range writes(patch) {
		isData := strings.HasPrefix(pointer, "/data") || strings.HasPrefix(pointer, "/stringData")
		if kind == "Secret" && isData && value != nil {
			return true
		}
	}
	return false
}
