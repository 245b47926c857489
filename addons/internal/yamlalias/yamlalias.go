// Package yamlalias measures what a YAML document's aliases add to it, without writing them out.
// The YAML library bounds only their number, so a few aliases of a long string can fill gigabytes.
package yamlalias

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// most is how many bytes aliases may add.
	most = 4 << 20
	// punctuation is about what JSON spends on a node besides its text.
	punctuation = 3
)

// ErrTooLarge means that aliases add more than is allowed.
var ErrTooLarge = fmt.Errorf("its YAML aliases add more than the limit of %d MiB", most>>20)

// Check fails with ErrTooLarge if a document's aliases add too much.
// A document that may have aliases and does not parse cannot be measured, and gives the parser's error.
func Check(document []byte) error { return new(Counter).Add(document) }

// Possible reports whether a document may have aliases, without parsing it.
func Possible(document []byte) bool {
	return bytes.Contains(document, []byte("&")) && bytes.Contains(document, []byte("*"))
}

// Counter holds several documents to one limit.
type Counter struct{ added int64 }

// Add is Check for one more document.
func (c *Counter) Add(document []byte) error {
	if !Possible(document) {
		return nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return err
	}
	c.measure(&root, map[*yaml.Node]int64{})
	if c.added > most {
		return ErrTooLarge
	}
	return nil
}

// measure gives a node's size with its aliases written out, and counts those. It stops at the limit, before a sum can overflow.
func (c *Counter) measure(node *yaml.Node, anchors map[*yaml.Node]int64) int64 {
	if c.added > most {
		return 0
	}
	if node.Kind == yaml.AliasNode {
		c.added += anchors[node.Alias]
		return anchors[node.Alias]
	}
	size := punctuation + int64(len(node.Value))
	for _, child := range node.Content {
		size += c.measure(child, anchors)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
