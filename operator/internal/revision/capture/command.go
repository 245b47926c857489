package capture

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
)

// flags are a container's arguments, each as --name or --name=value.
// Readers take out those that have a value of their own, and the rest become extraArgs.
type flags []string

func flagsOf(container field.Tree) *flags {
	found := flags{}
	for _, word := range words(container) {
		last := len(found) - 1
		switch {
		case strings.HasPrefix(word, "-"):
			found = append(found, word)
		case last >= 0 && !strings.Contains(found[last], "="):
			found[last] += "=" + word
		}
	}
	return &found
}

func words(container field.Tree) (all []string) {
	for _, word := range slices.Concat(list(container, "command"), list(container, "args")) {
		all = append(all, field.At[string](word))
	}
	return all
}

// takeIf removes the flags of a name whose values are accepted, and returns those values.
func (f *flags) takeIf(name string, accept func(string) bool) []string {
	values := []string{}
	*f = slices.DeleteFunc(*f, func(flag string) bool {
		key, value, given := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		if !given {
			value = "true"
		}
		if key != name || !accept(value) {
			return false
		}
		values = append(values, value)
		return true
	})
	return values
}

func (f *flags) takeAll(name string) []string {
	return f.takeIf(name, func(string) bool { return true })
}

// take removes a flag and returns its last value, as the program would use it.
func (f *flags) take(name, fallback string) string {
	if values := f.takeAll(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return fallback
}

func (f *flags) takeInt(name string, fallback int) int {
	if n, err := strconv.Atoi(f.take(name, "")); err == nil {
		return n
	}
	return fallback
}

// drop removes a flag that says what the chart says anyway.
func (f *flags) drop(name, value string) {
	f.takeIf(name, func(given string) bool { return strings.EqualFold(given, value) })
}

// adoptedCommand is the value that makes a chart keep the live command line while its own is the rendered one.
func adoptedCommand(rendered, live field.Tree) field.Tree {
	value := field.Tree{"replaces": checksum(strings.Join(words(rendered), "\n"))}
	for _, key := range []string{"command", "args"} {
		if live[key] != nil {
			value[key] = live[key]
		}
	}
	if len(words(live)) == 0 {
		value["args"] = []any{} // The chart needs one of the two keys.
	}
	return value
}

func checksum(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}
