// Package credential recognises passwords, tokens and keys among a chart's values, by their names and their forms.
package credential

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
)

var (
	// credentialName matches how the name of a credential ends, in lower case and without separators.
	credentialName = regexp.MustCompile(`(password|passwd|passphrase|token|(client|app|api|jwt|shared|cookie|session|signing|webhook)secret|` +
		`(api|access|private|license|encryption|signing)key)$`)
	separators = strings.NewReplacer("_", "", "-", "", ".", "")
	// urlPassword matches a URL with a password, unless that is a variable or a template.
	urlPassword = regexp.MustCompile(`://[^/\s:@]*:[^/\s@${][^/\s@]*@`)
	// variable matches a text that is only a variable, for Flux or a shell to fill in.
	variable = regexp.MustCompile(`^\$\{\w+\}$`)
	flag     = regexp.MustCompile(`^--?([\w.-]+)=(.+)$`)
)

// Named reports whether a key, a variable or a flag has the name of a credential, and not of a reference to one.
func Named(name string) bool {
	name = separators.Replace(strings.ToLower(name))
	return credentialName.MatchString(name) && !strings.HasPrefix(name, "existing")
}

// In reports whether the value under a key is a credential, or has one anywhere within it.
func In(key string, value any) bool {
	switch value := value.(type) {
	case field.Tree:
		return In(field.At[string](value, "name"), field.At[string](value, "value")) ||
			slices.ContainsFunc(slices.Collect(maps.Keys(value)), func(key string) bool { return In(key, value[key]) })
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return In("", item) })
	case int64, float64:
		return Named(key)
	case string:
		return inText(key, value)
	}
	return false
}

func inText(key, text string) bool {
	if parts := flag.FindStringSubmatch(text); parts != nil && !Named(key) {
		key = parts[1]
		text = parts[2]
	}
	if urlPassword.MatchString(text) || strings.Contains(text, "PRIVATE KEY-----") {
		return true
	}
	return Named(key) && !slices.Contains([]string{"", "true", "false"}, text) && !strings.HasPrefix(text, "$(") && !variable.MatchString(text)
}
