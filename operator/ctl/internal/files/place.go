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
// A step into a list is an index, or an item's name.
func (p Place) LineOf(name string, path []string) int {
	var document yaml.Node
	if yaml.Unmarshal([]byte(p.text), &document) != nil || len(document.Content) == 0 {
		return p.Line
	}
	node := document.Content[0]
	if _, items := step(node, "items"); items != nil || node.Kind == yaml.SequenceNode {
		for _, item := range append(node.Content, contentOf(items)...) {
			if _, metadata := step(item, "metadata"); nameOf(metadata) == name && name != "" {
				node = item
			}
		}
	}
	line := node.Line
	for _, next := range path {
		key, inner := step(node, next)
		if inner == nil {
			break
		}
		node, line = inner, key.Line
	}
	return p.Line + line - 1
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
