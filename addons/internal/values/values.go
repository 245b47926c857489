// Package values reads and merges a chart's values the way helm does with -f and --set-file.
package values

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"helm.sh/helm/v3/pkg/strvals"

	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/yamlalias"
	"ballast.sh/ballast/addons/internal/yamldoc"
)

// Values is a tree of JSON values. Every number is a float64, as after chartutil.ReadValues: charts are
// written for a million that prints as 1e+06.
type Values = map[string]any

// Parse reads a values file, in YAML or JSON. Several documents are merged in order. It fails if a value would be lost, as to a repeated key.
func Parse(file []byte) (Values, error) { return parse(file, yamldoc.Document.JSON) }

// ParseAsHelm is Parse, but takes the last value of a repeated key.
func ParseAsHelm(file []byte) (Values, error) {
	return parse(file, func(document yamldoc.Document) ([]byte, error) {
		data, _, err := document.Convert()
		return data, err
	})
}

func parse(file []byte, toJSON func(yamldoc.Document) ([]byte, error)) (Values, error) {
	documents, err := yamldoc.SplitFile(file)
	if err != nil {
		return nil, err
	}
	merged, aliases := Values{}, &yamlalias.Counter{}
	for _, document := range documents {
		if err := document.CountAliases(aliases); err != nil {
			return nil, err
		}
		data, err := toJSON(document)
		if err != nil {
			return nil, err
		}
		var values Values
		if json.Unmarshal(data, &values) != nil {
			return nil, errors.New("it is not a map of keys to values")
		}
		Merge(merged, values)
	}
	return merged, nil
}

// Merge lays over on top of base. A null is kept, to remove the chart's default later.
func Merge(base, over Values) {
	for key, value := range over {
		below, belowIsMap := base[key].(Values)
		if above, ok := value.(Values); ok && belowIsMap {
			Merge(below, above)
		} else {
			base[key] = value
		}
	}
}

// Delete removes the key at a path, if it is there.
func Delete(values Values, path []string) {
	last := len(path) - 1
	for _, name := range path[:last] {
		values, _ = values[name].(Values)
	}
	delete(values, path[last])
}

var onePath = regexp.MustCompile(`^(?:[^.=,\\]|\\.)+(?:\.(?:[^.=,\\]|\\.)+)*$`)

// Set puts text, as one string, at a path such as auth.users[0].password.
func Set(values Values, path string, text []byte) error {
	if !utf8.Valid(text) {
		return errors.New("it is not UTF-8 text")
	}
	if !onePath.MatchString(path) {
		return fmt.Errorf(`targetPath %q is not a path such as a.b[0].c; write \. \, and \= inside a key`, path)
	}
	// The text is passed as a file's content. Inline, the parser would split it at commas and quote it in errors.
	err := strvals.ParseIntoFile(path+"=-", values, func([]rune) (any, error) { return string(text), nil })
	if err != nil {
		return fmt.Errorf("cannot set targetPath %q: %s", path, strings.TrimPrefix(err.Error(), "unable to parse key: "))
	}
	return nil
}

// Encode gives equal bytes for equal values, and holds them to the limits.
func Encode(values Values) ([]byte, error) {
	if depth(values) > limit.ValuesDepth {
		return nil, limit.Exceeded("the depth of the values", limit.ValuesDepth)
	}
	data, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	return data, limit.Values.Check(int64(len(data)))
}

func depth(value any) (deepest int) {
	switch value := value.(type) {
	case Values:
		for _, child := range value {
			deepest = max(deepest, 1+depth(child))
		}
	case []any:
		for _, child := range value {
			deepest = max(deepest, 1+depth(child))
		}
	}
	return deepest
}
