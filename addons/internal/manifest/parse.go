// Package manifest turns rendered text into objects that can be applied again and again without a change: parsed, flattened, scoped,
// normalised and ordered. It never goes through typed structs, which would add and drop fields.
package manifest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/yamldoc"
)

// Fields is a JSON object.
type Fields = map[string]any

// Draft is an object on its way from a template to the output.
type Draft struct {
	Fields Fields
	// Template is the file that made it.
	Template string
	// Early is set on what comes from crds/.
	Early bool
	// test is set on a hook that was read as one of the chart's tests.
	test bool
	// list is the outermost List that held it, if any. Helm looks for hook annotations only there.
	list Fields
}

// APIVersion is the object's apiVersion.
func (d Draft) APIVersion() string { return text(d.Fields, "apiVersion") }

// Ref identifies the object.
func (d Draft) Ref() v1.ObjectRef {
	kind := schema.FromAPIVersionAndKind(d.APIVersion(), text(d.Fields, "kind"))
	meta := child(d.Fields, "metadata")
	return v1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Namespace: text(meta, "namespace"), Name: text(meta, "name")}
}

// Parse reads the objects in one template's output, and leaves out the hooks that never run.
func Parse(template, output string) ([]Draft, error) {
	return (&parser{template: template}).parse(output)
}

// ParseInstalled is Parse for output that Helm has already installed. What Helm dropped from it is not in the cluster, and is no error.
func ParseInstalled(name, output string) ([]Draft, error) {
	return (&parser{template: name, installed: true}).parse(output)
}

// ParseTests reads only the test hooks in one template's output.
func ParseTests(template, output string) ([]Draft, error) {
	return (&parser{template: template, tests: true}).parse(output)
}

// ParseEarly reads the objects in a file of crds/.
func ParseEarly(name, content string) ([]Draft, error) {
	return (&parser{template: name, early: true}).parse(content)
}

// ParseFile reads the objects in a file of plain manifests.
func ParseFile(name string, data []byte) ([]Draft, error) {
	p := &parser{template: name}
	documents, err := yamldoc.SplitFile(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, document := range documents {
		data, err := document.JSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err := p.document(data); err != nil {
			return nil, fmt.Errorf("%s: the document at line %d %w", name, document.Trimmed().Line, err)
		}
	}
	return p.drafts, nil
}

type parser struct {
	template     string
	early, tests bool
	installed    bool
	drafts       []Draft
}

func (p *parser) parse(output string) ([]Draft, error) {
	for _, document := range documents(output) {
		data, losses, err := document.Convert()
		if err != nil {
			return nil, fmt.Errorf("the output of %s is not YAML: %w", p.template, err)
		}
		before := len(p.drafts)
		invalid := p.document(data)
		for _, loss := range losses {
			if p.refuses(loss, len(p.drafts) > before) {
				return nil, fmt.Errorf("in the output of %s, %w", p.template, loss)
			}
		}
		if invalid != nil {
			return nil, fmt.Errorf("the document at line %d of the output of %s %w", document.Line, p.template, invalid)
		}
	}
	return p.drafts, nil
}

// labelMaps are where charts repeat a key on purpose: they print their own labels and then the user's, and Helm keeps the last.
var labelMaps = []string{"labels", "annotations", "matchLabels", "selector", "nodeSelector"}

// refuses reports whether a chart's output loses something that matters. isUsed is false for a hook that never runs.
func (p *parser) refuses(loss yamldoc.Loss, isUsed bool) bool {
	switch {
	case p.installed:
		return false
	case loss.JoinsObjects:
		return true
	case !isUsed, loss.WasEmpty:
		return false
	}
	isOverride := loss.WasScalar && slices.Contains(labelMaps, loss.Parent)
	return !isOverride
}

func (p *parser) document(data []byte) error {
	var fields Fields
	if json.Unmarshal(data, &fields) != nil {
		return errors.New("is not an object")
	}
	return p.add(fields, nil)
}

func (p *parser) add(fields, list Fields) error {
	if len(fields) == 0 {
		return nil
	}
	if isList(fields) {
		if list == nil {
			list = fields
		}
		return p.addItems(fields, list)
	}
	p.name(child(fields, "metadata"))
	draft := Draft{Fields: fields, Template: p.template, Early: p.early, test: p.tests, list: list}
	if draft.isSkipped() {
		return nil
	}
	p.drafts = append(p.drafts, draft)
	return draft.Check()
}

// isList tells a ConfigMapList from a custom resource whose kind happens to end the same way.
func isList(fields Fields) bool {
	_, hasItems := fields["items"]
	kind := text(fields, "kind")
	if kind == "List" {
		return true
	}
	looksLikeOne := hasItems || text(child(fields, "metadata"), "name") == ""
	return strings.HasSuffix(kind, "List") && looksLikeOne
}

func (p *parser) addItems(fields, list Fields) error {
	items, ok := fields["items"].([]any)
	if !ok && fields["items"] != nil {
		return errors.New("has items that are not a list")
	}
	for _, value := range items {
		item, ok := value.(Fields)
		if !ok && value != nil {
			return errors.New("has an item that is not an object")
		}
		if len(item) > 0 && item["kind"] == nil && item["apiVersion"] == nil {
			item["apiVersion"] = fields["apiVersion"]
			item["kind"] = strings.TrimSuffix(text(fields, "kind"), "List")
		}
		if err := p.add(item, list); err != nil {
			return err
		}
	}
	return nil
}

// name turns generateName into a name, because server-side apply cannot use generateName. The suffix is the same in every render.
func (p *parser) name(meta Fields) {
	const maxPrefix = 58
	if prefix := text(meta, "generateName"); prefix != "" && text(meta, "name") == "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", p.template, len(p.drafts)))
		meta["name"] = prefix[:min(len(prefix), maxPrefix)] + fmt.Sprintf("%x", sum)[:5]
	}
}

// Check fails if the object has no valid kind, apiVersion or name. The error has no subject, as in "has no kind": the caller adds it.
func (d Draft) Check() error {
	meta := child(d.Fields, "metadata")
	_, namespaceIsText := meta["namespace"].(string)
	_, err := schema.ParseGroupVersion(d.APIVersion())
	switch {
	case text(d.Fields, "kind") == "":
		return errors.New("has no kind")
	case d.APIVersion() == "" || err != nil:
		return errors.New("has no valid apiVersion")
	case text(meta, "name") == "":
		return errors.New("has no metadata.name, or one that is not a string")
	case meta["namespace"] != nil && !namespaceIsText:
		return errors.New("has a metadata.namespace that is not a string")
	}
	return nil
}

// documents cuts a template's output where Helm does.
func documents(output string) []yamldoc.Document {
	all := yamldoc.Split(unindent(output))
	for i := range all {
		all[i] = all[i].Trimmed()
	}
	return all
}

// unindent moves the first line of text to the margin, as Helm does, and keeps its line number.
func unindent(output string) string {
	rest := strings.TrimLeft(output, " \t\r\n")
	return strings.Repeat("\n", strings.Count(output[:len(output)-len(rest)], "\n")) + rest
}
