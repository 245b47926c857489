package files

import (
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Place is the location of a document.
type Place struct {
	// File may be a kustomization's folder, which has no lines.
	File string
	// Line is the document's first. It is worth saying only if the file has others.
	Line      int
	hasOthers bool
	text      string
}

func (p Place) String() string {
	if p.hasOthers {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return p.File
}

// LineOf returns the line of a field of the Addon with a name, or of as much of its path as is there.
// A step into a list is an index, or an item's name. A path may go on into a text of YAML, such as valuesYAML.
func (p Place) LineOf(name string, path []string) int {
	_, line := p.find(name, path)
	return line
}

// HasAnchor reports whether a field or a part of it has an anchor, and so may be there only for an alias to copy.
func (p Place) HasAnchor(name string, path []string) bool {
	node, _ := p.find(name, path)
	return node != nil && hasAnchor(node)
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

// find returns nil for a field that is not there.
func (p Place) find(name string, path []string) (node *yaml.Node, line int) {
	node = parse(p.text)
	if node == nil {
		return nil, p.Line
	}
	if _, items := step(node, "items"); items != nil || node.Kind == yaml.SequenceNode {
		for _, item := range append(node.Content, contentOf(items)...) {
			if _, metadata := step(item, "metadata"); nameOf(metadata) == name && name != "" {
				node = item
			}
		}
	}
	node, line = follow(node, node.Line, path)
	return node, p.Line + line - 1
}

// follow goes down a path from a node that is on some line.
func follow(node *yaml.Node, line int, path []string) (*yaml.Node, int) {
	if len(path) == 0 || node == nil {
		return node, line
	}
	if node.Kind == yaml.ScalarNode {
		text := parse(node.Value)
		if len(contentOf(text)) == 0 {
			return nil, line
		}
		inner, lineInText := follow(text, 0, path)
		if node.Style == yaml.LiteralStyle { // Only there is each line of the text a line of the file.
			line = node.Line + lineInText
		}
		return inner, line
	}
	key, inner := step(node, path[0])
	if inner == nil {
		return nil, line
	}
	return follow(inner, key.Line, path[1:])
}

func parse(text string) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}

func contentOf(node *yaml.Node) []*yaml.Node {
	if node == nil {
		return nil
	}
	return node.Content
}

func nameOf(node *yaml.Node) string {
	if _, name := step(node, "name"); name != nil {
		return name.Value
	}
	return ""
}

// step returns a part of a node, and the node whose line that has.
func step(node *yaml.Node, name string) (key, inner *yaml.Node) {
	if node != nil && node.Kind == yaml.SequenceNode {
		i, err := strconv.Atoi(name)
		if err != nil {
			i = slices.IndexFunc(node.Content, func(item *yaml.Node) bool { return item.Kind == yaml.MappingNode && nameOf(item) == name })
		}
		if i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
		return nil, nil
	}
	for pair := range slices.Chunk(contentOf(node), 2) {
		if pair[0].Value == name && len(pair) == 2 {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}
