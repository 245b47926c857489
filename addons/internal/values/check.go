package values

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"ballast.sh/ballast/addons/internal/limit"
)

// pastedIndent is a key copied from a web page. YAML would read it as a new key, of the map above.
var pastedIndent = regexp.MustCompile(`^\x{a0}[\x{a0} ]*[\w.-]+:(\s|$)`)

func checkText(file []byte) error {
	number := 0
	for line := range bytes.Lines(file) {
		number++
		switch {
		case !utf8.Valid(line):
			return fmt.Errorf("line %d is not UTF-8", number)
		case pastedIndent.Match(line):
			return fmt.Errorf("line %d is indented with a no-break space; YAML needs plain ones", number)
		}
	}
	return nil
}

// checkAliases measures a document as it will be once its aliases are written out, before they are. Values
// are read in the operator's own process, and the parser bounds only the number of nodes.
func checkAliases(document string) error {
	var root yaml.Node
	if !strings.Contains(document, "&") || yaml.Unmarshal([]byte(document), &root) != nil {
		return nil // reading it for its values will say what is wrong
	}
	return limit.Values.Check(expandedSize(&root, map[*yaml.Node]int64{}))
}

func expandedSize(node *yaml.Node, anchors map[*yaml.Node]int64) int64 {
	if node.Kind == yaml.AliasNode {
		return anchors[node.Alias]
	}
	size := 1 + int64(len(node.Value))
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchors), int64(limit.Values.Most)+1)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
