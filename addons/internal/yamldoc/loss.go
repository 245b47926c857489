package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Loss is a part of a document that the parser drops without a word: the earlier value of a repeated key, or text after the document's end.
// As an error it gives lines, and does not quote the key, which may be secret.
type Loss struct {
	// Line has the repeated key, or the dropped text. EarlierLine has the key's earlier value, or the document's start.
	Line, EarlierLine int
	// Key is the repeated key, if it is known. Parent is the key under which its map stands.
	Key, Parent string
	// WasEmpty is set if the earlier value is null, {} or [], and WasScalar if it is no map or list.
	WasEmpty, WasScalar bool
	// JoinsObjects is set if the document seems to be two, with no separator between them.
	JoinsObjects bool
}

func (l Loss) Error() string {
	switch {
	case l.JoinsObjects && l.Key == "":
		return fmt.Sprintf("line %d is outside the document from line %d, with no --- between them; add one, or correct the indentation",
			l.Line, l.EarlierLine)
	case l.JoinsObjects:
		return fmt.Sprintf("line %d repeats the key %s of line %d; is a --- missing between two objects?", l.Line, l.Key, l.EarlierLine)
	case l.EarlierLine == 0:
		return fmt.Sprintf("the document from line %d repeats a key", l.Line)
	}
	return fmt.Sprintf("line %d repeats a key of line %d, whose value would be lost; give each key once", l.Line, l.EarlierLine)
}

// repeatedKeys locates what a strict parser has refused. That parser also refuses what loses nothing: a key that is repeated with the
// same value, and one that overrides a << merge.
func (d Document) repeatedKeys() []Loss {
	var root yaml.Node
	if yaml.Unmarshal([]byte(d.Text), &root) != nil {
		return []Loss{{Line: d.Line}} // JSON has escapes that YAML lacks.
	}
	return d.repeatedUnder("", &root)
}

func (d Document) repeatedUnder(parent string, node *yaml.Node) (losses []Loss) {
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			losses = append(losses, d.repeatedUnder(parent, item)...)
		}
		return losses
	}
	losses = d.repeatedIn(parent, node)
	for pair := range slices.Chunk(node.Content, 2) {
		losses = append(losses, d.repeatedUnder(pair[0].Value, pair[1])...)
	}
	return losses
}

// objectKeys say which Kubernetes object a map is, or which objects a List holds.
var objectKeys = []string{"apiVersion", "kind", "metadata", "items"}

// repeatedIn looks at the keys of one map.
func (d Document) repeatedIn(parent string, mapping *yaml.Node) (losses []Loss) {
	mayBeObject := parent == "" || parent == "items"
	seen := map[string][]*yaml.Node{}
	var secondObject *Loss
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := keyName(pair[0])
		earlier := seen[key]
		seen[key] = pair
		if earlier == nil || pair[0].Tag == "!!merge" {
			continue
		}
		loss := Loss{Line: d.Line + pair[0].Line - 1, EarlierLine: d.Line + earlier[0].Line - 1, Key: key, Parent: parent}
		loss.WasEmpty = isEmpty(earlier[1])
		loss.WasScalar = earlier[1].Kind == yaml.ScalarNode
		loss.JoinsObjects = mayBeObject && !loss.WasEmpty && slices.Contains(objectKeys, key)
		if loss.JoinsObjects && secondObject == nil {
			secondObject = &loss
		}
		switch {
		case sameValue(earlier[1], pair[1]):
		case loss.JoinsObjects:
			// Two objects often have the same apiVersion, and that line is where the separator belongs.
			return []Loss{*secondObject}
		default:
			losses = append(losses, loss)
		}
	}
	return losses
}

// keyName is a key as JSON will have it. Helm and kubectl read both yes and on as true.
func keyName(key *yaml.Node) string {
	var truth bool
	if key.Style == 0 && key.Decode(&truth) == nil {
		return strconv.FormatBool(truth)
	}
	return key.Value
}

func isEmpty(node *yaml.Node) bool {
	return len(node.Content) == 0 && slices.Contains([]string{"!!null", "!!map", "!!seq"}, node.Tag)
}

func sameValue(a, b *yaml.Node) bool {
	return a.Tag == b.Tag && a.Value == b.Value && a.Alias == b.Alias && slices.EqualFunc(a.Content, b.Content, sameValue)
}

// startsAtMargin matches a document whose first key is not indented. Only a line that starts with ... or % can end that early.
var startsAtMargin = regexp.MustCompile(`\A(?:[ \t\r]*(?:#.*)?\n)*\w`)

// droppedTail finds text after the document's end, such as a second {...} or the lines after an indented first one.
// That takes a second parse, which the usual document is spared.
func (d Document) droppedTail() []Loss {
	if startsAtMargin.MatchString(d.Text) && !strings.Contains(d.Text, "\n...") && !strings.Contains(d.Text, "\n%") {
		return nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(d.Text))
	var first, second yaml.Node
	if decoder.Decode(&first) != nil {
		return nil // It is empty.
	}
	err := decoder.Decode(&second)
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	linesBefore := 0
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		linesBefore, _ = strconv.Atoi(match[1]) // For this error the parser counts from 0, and leaves out a 0.
	}
	return []Loss{{Line: d.Line + linesBefore, EarlierLine: d.Trimmed().Line, JoinsObjects: true}}
}
