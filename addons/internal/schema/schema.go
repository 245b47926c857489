// Package schema checks values against a chart's values.schema.json. Helm's own check follows $ref to any
// file or URL, and quotes values in its errors. This one sees only the chart, and names only keys.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
)

const (
	rootURL = "file:///values.schema.json"
	// anythingURL stands in for a schema on the network.
	anythingURL = "urn:ballast:anything"
)

// Schema is a compiled values.schema.json.
type Schema struct {
	compiler *jsonschema.Compiler
	root     *jsonschema.Schema
}

// Compile reads the schema of a chart that has one.
func Compile(c *chart.Chart) (*Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(chartLoader{c})
	root, err := compiler.Compile(rootURL)
	if err != nil {
		return nil, fmt.Errorf("values.schema.json of chart %s: %w", c.Name(), err)
	}
	return &Schema{compiler: compiler, root: root}, nil
}

// Problems says what is wrong with the values, which lie under the given keys of the user's.
func (s *Schema) Problems(values map[string]any, under []string) []string {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](s.root.Validate(values))
	if !ok {
		return nil
	}
	return s.explain(invalid, under)
}

type chartLoader struct{ chart *chart.Chart }

func (l chartLoader) Load(location string) (any, error) {
	if location == rootURL {
		return parse(l.chart.Schema)
	}
	name, local := strings.CutPrefix(location, "file:///")
	if !local {
		return true, nil
	}
	for _, file := range l.chart.Files {
		if file.Name == name {
			return parse(file.Data)
		}
	}
	return nil, errors.New("the chart has no such file")
}

func parse(data []byte) (any, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	bundled := map[string]bool{}
	eachObject(document, func(object map[string]any) {
		if id, ok := object["$id"].(string); ok {
			bundled[strings.TrimSuffix(id, "#")] = true
		}
	})
	// The loader cannot do this: it is not told which fragment of the document is wanted.
	eachObject(document, func(object map[string]any) {
		ref, _ := object["$ref"].(string)
		if target, _, _ := strings.Cut(ref, "#"); isRemote(target) && !bundled[target] {
			object["$ref"] = anythingURL
		}
	})
	return document, nil
}

func isRemote(location string) bool {
	parsed, err := url.Parse(location)
	return err == nil && parsed.IsAbs() && parsed.Scheme != "file"
}

func eachObject(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, child := range value {
			eachObject(child, visit)
		}
	case []any:
		for _, child := range value {
			eachObject(child, visit)
		}
	}
}
