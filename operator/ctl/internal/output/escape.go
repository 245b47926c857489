package output

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"

	"ballast.sh/ballast/operator/internal/core/problem"
)

func illegible(r rune) bool {
	if r == '\n' || unicode.IsGraphic(r) {
		return false
	}
	return problem.Legible(string(r)) != string(r)
}

// escape rewrites the characters that an encoder lets through and a terminal obeys, such as U+009B and U+202E.
// They must be inside double quotes, where the format's own escape reads back as the same character.
func escape(encoded []byte, spell func(rune) string) []byte {
	var b bytes.Buffer
	for _, r := range string(encoded) {
		if illegible(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.Bytes()
}

func jsonEscape(r rune) (text string) {
	for _, unit := range utf16.AppendRune(nil, r) {
		text += fmt.Sprintf(`\u%04x`, unit)
	}
	return text
}

func yamlEscape(r rune) string {
	if r > 0xffff {
		return fmt.Sprintf(`\U%08x`, r)
	}
	return jsonEscape(r)
}

// toYAML converts JSON. The library takes direction marks for plain text, so a string that has one is put in double quotes here.
func toYAML(data []byte) ([]byte, error) {
	// sigs.k8s.io/yaml gives the same result, but reads the JSON with the YAML parser, which takes as long again.
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	document, err := yamlv2.Marshal(value)
	if err != nil || !bytes.ContainsFunc(document, illegible) {
		return document, err
	}
	var root yamlv3.Node
	if err := yamlv3.Unmarshal(document, &root); err != nil {
		return nil, err
	}
	quoteIllegible(&root)
	var quoted bytes.Buffer
	encoder := yamlv3.NewEncoder(&quoted)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	return escape(quoted.Bytes(), yamlEscape), nil
}

func quoteIllegible(node *yamlv3.Node) {
	if strings.ContainsFunc(node.Value, illegible) {
		node.Style = yamlv3.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteIllegible(child)
	}
}
