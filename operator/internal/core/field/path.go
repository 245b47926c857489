// Package field names, reads and edits the fields of an object, and knows who owns them.
package field

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"
)

// Path leads from the top of an object to one of its fields.
type Path = fieldpath.Path

// Named returns the path through the given map keys.
func Named(names ...string) Path {
	path := make(Path, len(names))
	for i := range names {
		path[i].FieldName = &names[i]
	}
	return path
}

// Name returns the map key that a path ends in. It is empty for an item of a list.
func Name(path Path) string {
	if name := path[len(path)-1].FieldName; name != nil {
		return *name
	}
	return ""
}

const quotedPattern = `"(?:[^"\\]|\\.)*"`

var (
	plainName   = regexp.MustCompile(`^[A-Za-z0-9_-]+`)
	quotedText  = regexp.MustCompile(`^` + quotedPattern)
	literalText = regexp.MustCompile(`^(?:` + quotedPattern + `|[^,\]\["'=\s]+)`)
)

// Format prints a path as Parse reads it.
func Format(path Path) string {
	var b strings.Builder
	for _, element := range path {
		switch {
		case element.FieldName != nil && isPlain(*element.FieldName):
			b.WriteString("." + *element.FieldName)
		case element.FieldName != nil:
			fmt.Fprintf(&b, "[%s]", JSON(*element.FieldName))
		case element.Key != nil:
			b.WriteString("[" + formatKey(*element.Key) + "]")
		case element.Value != nil:
			fmt.Fprintf(&b, "[=%s]", JSON((*element.Value).Unstructured()))
		case element.Index != nil:
			fmt.Fprintf(&b, "[%d]", *element.Index)
		}
	}
	return b.String()
}

func isPlain(name string) bool { return name != "" && plainName.FindString(name) == name }

func formatKey(key value.FieldList) string {
	pairs := make([]string, len(key))
	for i, pair := range key {
		name := pair.Name
		if !isPlain(name) {
			name = string(JSON(name))
		}
		pairs[i] = name + "=" + string(JSON(pair.Value.Unstructured()))
	}
	return strings.Join(pairs, ",")
}

// Parse reads a path made of .field, ["any.key"], [key=value,...] and, for a set, [=value].
func Parse(text string) (Path, error) {
	if text == "" {
		return nil, errors.New("the path is empty")
	}
	var path Path
	for p := (parser{rest: text}); p.rest != ""; {
		element, err := p.element()
		if err != nil {
			return nil, fmt.Errorf("path %q does not parse at character %d: %w", text, len(text)-len(p.rest)+1, err)
		}
		path = append(path, element)
	}
	return path, nil
}

type parser struct{ rest string }

func (p *parser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) take(pattern *regexp.Regexp) string {
	text := pattern.FindString(p.rest)
	p.rest = p.rest[len(text):]
	return text
}

func (p *parser) element() (fieldpath.PathElement, error) {
	if p.skip(".") {
		if name := p.take(plainName); name != "" {
			return fieldpath.PathElement{FieldName: &name}, nil
		}
		return fieldpath.PathElement{}, errors.New("want a field name after the dot")
	}
	if !p.skip("[") {
		return fieldpath.PathElement{}, errors.New(`want .field, ["any.key"] or [key=value]`)
	}
	element, err := p.bracketed()
	if err == nil && !p.skip("]") {
		err = errors.New("want a closing ]")
	}
	return element, err
}

func (p *parser) bracketed() (fieldpath.PathElement, error) {
	if p.skip("=") {
		member, err := p.literal()
		return fieldpath.PathElement{Value: &member}, err
	}
	var key value.FieldList
	for {
		name, quoted, err := p.name()
		if err != nil {
			return fieldpath.PathElement{}, err
		}
		if !p.skip("=") {
			if quoted && key == nil {
				return fieldpath.PathElement{FieldName: &name}, nil
			}
			return fieldpath.PathElement{}, errors.New(`want key=value, as in [name="dns"]: items are not picked by position`)
		}
		literal, err := p.literal()
		if err != nil {
			return fieldpath.PathElement{}, err
		}
		key = append(key, value.Field{Name: name, Value: literal})
		if !p.skip(",") {
			key.Sort()
			return fieldpath.PathElement{Key: &key}, nil
		}
		p.skip(" ")
	}
}

func (p *parser) name() (name string, quoted bool, err error) {
	if text := p.take(quotedText); text != "" {
		err := json.Unmarshal([]byte(text), &name)
		return name, true, err
	}
	name = p.take(plainName)
	if name == "" {
		return "", false, errors.New("want a key, bare or in double quotes")
	}
	return name, false, nil
}

// literal reads a JSON scalar. A bare word that is none is a string, as in [name=coredns].
func (p *parser) literal() (value.Value, error) {
	text := p.take(literalText)
	if text == "" {
		return nil, errors.New("want a value, bare or in double quotes")
	}
	var scalar any
	if err := kjson.Unmarshal([]byte(text), &scalar); err != nil || text[0] == '{' {
		if text[0] == '"' {
			return nil, fmt.Errorf("%s is not a JSON string", text)
		}
		scalar = strings.ToValidUTF8(text, "?")
	}
	return value.NewValueInterface(scalar), nil
}

// Within reports whether path is outer, or lies under it.
func Within(path, outer Path) bool {
	return len(path) >= len(outer) && path[:len(outer)].Equals(outer)
}

// WithinAny reports whether path is one of outers, or lies under one.
func WithinAny(path Path, outers []Path) bool {
	return slices.ContainsFunc(outers, func(outer Path) bool { return Within(path, outer) })
}
