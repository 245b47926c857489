package offline

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Schema returns the Addon's JSON Schema. It is the CRD's, and refuses unknown fields too.
func Schema() field.Tree {
	var crd field.Tree
	_ = yaml.Unmarshal(charts.CRD(), &crd) // It is generated.
	schema := field.At[field.Tree](field.At[[]any](crd, "spec", "versions")[0], "schema", "openAPIV3Schema")
	tighten(schema)
	maps.Copy(field.At[field.Tree](schema, "properties"), field.Tree{
		"apiVersion": field.Tree{"const": v1.GroupVersion.String()}, "kind": field.Tree{"const": "Addon"}, "status": field.Tree{"type": "object"},
		"metadata": field.Tree{"type": "object", "required": []any{"name"}, "properties": field.Tree{
			"name": field.Tree{"type": "string", "maxLength": 63, "pattern": "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"},
		}},
	})
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["required"] = []any{"apiVersion", "kind", "metadata", "spec"}
	return schema
}

func tighten(schema field.Tree) {
	maps.DeleteFunc(schema, func(key string, _ any) bool { return strings.HasPrefix(key, "x-kubernetes-") })
	for _, property := range field.At[field.Tree](schema, "properties") {
		schema["additionalProperties"] = false
		tighten(field.At[field.Tree](property))
	}
	if items := field.At[field.Tree](schema, "items"); items != nil {
		tighten(items)
	}
}

var compiledSchema = sync.OnceValue(func() *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	_ = compiler.AddResource("urn:addon", Schema()) // MustCompile would say so.
	return compiler.MustCompile("urn:addon")
})

// violation is what is wrong at a path.
type violation struct {
	path    []string
	message string
}

// violations checks an Addon's JSON against the schema. The API server drops nulls first.
func violations(data []byte) []violation {
	tree, _ := field.Decode(data) // It was read as an Addon.
	field.RemoveWhere(tree, func(_ field.Route, value any) bool { return value == nil })
	invalid, _ := errors.AsType[*jsonschema.ValidationError](compiledSchema().Validate(tree))
	return leaves(invalid)
}

func leaves(e *jsonschema.ValidationError) (all []violation) {
	if e == nil {
		return nil
	}
	for _, cause := range e.Causes {
		all = append(all, leaves(cause)...)
	}
	if unknown, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
		for _, name := range unknown.Properties {
			all = append(all, violation{append(slices.Clone(e.InstanceLocation), name), "there is no such field"})
		}
	}
	if all == nil {
		all = []violation{{e.InstanceLocation, e.ErrorKind.LocalizedString(message.NewPrinter(language.English))}}
	}
	return all
}
