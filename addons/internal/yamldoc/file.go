package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 drops a file's byte order mark, and converts the file if the mark says UTF-16. PowerShell's > writes that.
func UTF8(file io.Reader) io.Reader { return transform.NewReader(file, toUTF8()) }

func toUTF8() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// SplitFile cuts up a file that someone has saved: a series of JSON values, or of YAML documents. As for kubectl, YAML may follow
// JSON objects with no separator. Blank documents are left out.
func SplitFile(file []byte) ([]Document, error) {
	text, err := plainText(file)
	if err != nil {
		return nil, err
	}
	documents, rest := splitJSON(text)
	for _, d := range Split(rest.Text) {
		if strings.TrimSpace(d.Text) == "" {
			continue
		}
		body := strings.TrimLeft(d.Text, "\n")
		blankLines := len(d.Text) - len(body)
		documents = append(documents, Document{Text: body, Line: rest.Line + d.Line - 1 + blankLines})
	}
	return documents, nil
}

var (
	unixLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// pastedIndent is a key copied from a web page. YAML would read it as a new key, of the map above.
	pastedIndent = regexp.MustCompile(`^\x{a0}[\x{a0} ]*[\w.-]+:(\s|$)`)
)

func plainText(file []byte) (string, error) {
	data, _, err := transform.Bytes(toUTF8(), file)
	if err != nil {
		return "", fmt.Errorf("reading it as text: %w", err)
	}
	// Joining files leaves a byte order mark at the start of each.
	text := strings.ReplaceAll(unixLineEnds.Replace(string(data)), "\n\ufeff", "\n")
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case !utf8.ValidString(line):
			return "", fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", number)
		case pastedIndent.MatchString(line):
			return "", fmt.Errorf("line %d is indented with a no-break space; YAML needs plain ones", number)
		}
	}
	return text, nil
}

// splitJSON reads all the values if the text is JSON. Otherwise it reads the objects that the text starts with, and returns the rest.
func splitJSON(text string) (documents []Document, rest Document) {
	rest = Document{Text: text, Line: 1}
	decoder := json.NewDecoder(strings.NewReader(text))
	objects := 0
	line := 1
	counted := 0
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return documents, Document{}
		}
		if err != nil {
			return documents[:objects], rest
		}
		end := int(decoder.InputOffset())
		line += strings.Count(text[counted:end], "\n")
		counted = end
		if value[0] == '{' && objects == len(documents) {
			objects++
			rest = Document{Text: text[end:], Line: line}
		}
		documents = append(documents, Document{Text: string(value), Line: line - bytes.Count(value, []byte("\n")), IsJSON: true})
	}
}
