package mask

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

var (
	// flagName matches the start of an argument such as --log-level=debug.
	flagName = regexp.MustCompile(`^--[a-z][\w.-]*(=|$)`)
	// addressOrTime matches IP addresses, decimals and times, but not a run of digits, which may be a PIN.
	addressOrTime = regexp.MustCompile(`^[\d-]+[.:T][\d.:/,+Z-]+$`)
	// freeTextFields hold text that only the addon's own programs read. Kubernetes gives a meaning to each of the other fields.
	freeTextFields = []string{"annotations", "args", "binaryData", "command", "data", "value"}
	// secretReferences are how a pod reads a Secret, in JSON: for one variable, for many, or as a volume.
	secretReferences = []string{`"secretKeyRef":`, `"secretRef":`, `"secret":{`}
)

// longWords lists the words of a text that could be a password.
func longWords(text string) (words []string) {
	for word := range strings.FieldsSeq(text) {
		word = flagName.ReplaceAllString(strings.Trim(word, `"',`), "")
		switch {
		case len(word) < shortestSecret, addressOrTime.MatchString(word):
		case strings.ContainsFunc(word, unicode.IsControl): // That is no password, and whoever reads history should see it.
		default:
			words = append(words, word)
		}
	}
	return words
}

// isFreeText reports whether someone could put a password in this place. In a custom resource, that is anywhere but an image.
func (p place) isFreeText() bool {
	group, _, _ := strings.Cut(string(p), " ")
	switch {
	case group == "apiextensions.k8s.io", p.isImage():
		return false
	case strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io"):
		return true
	}
	return slices.ContainsFunc(strings.Split(string(p), "\x00")[1:], func(name string) bool { return slices.Contains(freeTextFields, name) })
}

func (p place) isImage() bool { return strings.HasSuffix(string(p), "\x00image") }

// Vocabulary is the text that a revision is known to have made from no secret. Ballast cannot know every password that someone may
// write into an object, so in an addon that has secrets it shows free text only if each long word of it is in the vocabulary.
type Vocabulary struct {
	objects []object.Manifest
	secrets *Secrets
	former  []string

	// The rest is worked out on first use, which for most revisions never comes.
	once  sync.Once
	words map[string]bool
	// contents are those of the revision's Secrets, and variables are the names of the environment variables that come from a Secret.
	contents  []string
	variables map[string]bool
}

// NewVocabulary returns that of a revision's objects, or nil if the addon has no secrets. former is from FormerWords.
func NewVocabulary(objects []object.Manifest, secrets *Secrets, former []string) *Vocabulary {
	if !hasSecrets(objects, secrets) {
		return nil
	}
	return &Vocabulary{objects: objects, secrets: secrets, former: former}
}

func hasSecrets(objects []object.Manifest, secrets *Secrets) bool {
	return secrets != nil || slices.ContainsFunc(objects, func(m object.Manifest) bool {
		if m.IsCRD() {
			return false
		}
		return m.Is("Secret") || slices.ContainsFunc(secretReferences, func(key string) bool { return bytes.Contains(m.JSON, []byte(key)) })
	})
}

func (v *Vocabulary) load() {
	v.once.Do(func() {
		v.words = publicWords(v.objects, v.secrets)
		for _, word := range v.former {
			v.words[word] = true
		}
		v.contents = secretContents(v.objects)
		v.variables = map[string]bool{}
		for _, m := range v.objects {
			if !m.IsCRD() {
				v.addVariables(m.Tree())
			}
		}
	})
}

func (v *Vocabulary) addVariables(node any) {
	if field.At[field.Tree](node, "valueFrom", "secretKeyRef") != nil {
		v.variables[field.At[string](node, "name")] = true
	}
	for _, inner := range field.At[field.Tree](node) {
		v.addVariables(inner)
	}
	for _, inner := range field.At[[]any](node) {
		v.addVariables(inner)
	}
}

// publicWords returns digests of the long words in the values that are not secret.
func publicWords(objects []object.Manifest, secrets *Secrets) map[string]bool {
	words := map[string]bool{}
	eachLeaf(slices.DeleteFunc(slices.Clone(objects), object.Manifest.IsCRD), func(l leaf) {
		if l.isSecretData() || secrets.masksAllAt(l.place) || secrets.lists(l) {
			return
		}
		for _, word := range longWords(l.text) {
			words[digest(word)] = true
		}
	})
	return words
}

// FormerWords returns digests of the public words that only an earlier revision has, so that the old value of a change can be shown.
// inherited are that revision's own former words, if they may still be live.
func FormerWords(objects, earlier []object.Manifest, secrets *Secrets, inherited []string) []string {
	if !hasSecrets(objects, secrets) {
		return nil
	}
	current := publicWords(objects, secrets)
	former := sorted(slices.Collect(maps.Keys(publicWords(earlier, secrets))), inherited)
	return slices.DeleteFunc(former, func(word string) bool { return current[word] })
}

func (v *Vocabulary) hides(l leaf) bool {
	if v == nil {
		return false
	}
	v.load()
	if slices.ContainsFunc(v.contents, func(content string) bool { return strings.Contains(l.text, content) }) {
		return true
	}
	return l.isFreeText() && slices.ContainsFunc(longWords(l.text), func(word string) bool { return !v.words[digest(word)] })
}

// isSecretVariable reports whether the revision takes an environment variable of this name from a Secret.
func (v *Vocabulary) isSecretVariable(name string) bool {
	if v == nil {
		return false
	}
	v.load()
	return v.variables[name]
}
