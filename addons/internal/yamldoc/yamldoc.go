// Package yamldoc reads streams of YAML documents. Its errors give a line, and never quote the text, which
// may be secret.
package yamldoc

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/yamlalias"
)

// Document is one document of a stream.
type Document struct {
	Text string
	// Line is the stream's line on which Text starts, from 1.
	Line int
	// IsJSON is set if Text is known to be JSON, some of whose escapes the YAML parser refuses.
	IsJSON bool
}

// Split cuts a stream at each line that starts with three dashes. Like Helm it asks for no space after
// them, since a template's {{- often eats it.
func Split(stream string) []Document {
	var documents []Document
	line := 1
	for text := range strings.SplitAfterSeq(strings.TrimPrefix(stream, "---"), "\n---") {
		if before, cut := strings.CutSuffix(text, "\n---"); cut {
			text = before + "\n"
		}
		if !strings.HasPrefix(text, "%") { // That starts a directive, such as %YAML 1.1.
			documents = append(documents, Document{Text: text, Line: line})
		}
		line += strings.Count(text, "\n")
	}
	return documents
}

// Trimmed drops the space around a document, as Helm does to a rendered one.
func (d Document) Trimmed() Document {
	text := strings.TrimLeftFunc(d.Text, unicode.IsSpace)
	skipped := strings.Count(d.Text[:len(d.Text)-len(text)], "\n")
	return Document{Text: strings.TrimSpace(text) + "\n", Line: d.Line + skipped}
}

// JSON is Convert for a document of which nothing may be lost. The first Loss is its error.
func (d Document) JSON() ([]byte, error) {
	data, losses, err := d.Convert()
	if len(losses) > 0 {
		return nil, losses[0]
	}
	return data, err
}

// Convert gives the JSON that Helm and kubectl make of the document, and what they drop from it.
// A document that is empty, or all comments, gives null.
func (d Document) Convert() (data []byte, losses []Loss, err error) {
	if d.IsJSON {
		data = []byte(strings.TrimSpace(d.Text))
		repeats, _ := strictjson.UnmarshalStrict(data, new(any)) // Whoever decodes it reports a number that is out of range.
		if len(repeats) > 0 {
			losses = d.repeatedKeys()
		}
		return data, losses, nil
	}
	data, err = yaml.YAMLToJSONStrict([]byte(d.Text))
	if err == nil {
		return data, d.droppedTail(), nil
	}
	data, err = yaml.YAMLToJSON([]byte(d.Text))
	if err != nil {
		return nil, nil, d.explain(err.Error())
	}
	return data, append(d.repeatedKeys(), d.droppedTail()...), nil
}

// CountAliases fails if the document's aliases take the counter over its limit. Outside a child, call it before Convert.
func (d Document) CountAliases(counter *yamlalias.Counter) error {
	if d.IsJSON {
		return nil
	}
	err := counter.Add([]byte(d.Text))
	switch {
	case errors.Is(err, yamlalias.ErrTooLarge):
		return fault.From(fault.LimitExceeded, err)
	case err != nil:
		return d.explain(err.Error())
	}
	return nil
}

// Errors from the YAML scanner and parser have fixed words, and are safe to show. The decoder's errors quote the text, and give no
// line.
var (
	syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?` +
		`((?:found|did not find|could not find|mapping|block|control|invalid \w+ UTF|exceeded|document contains)[^\n]*)$`)
	unknownAlias = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced$`)
)

func (d Document) explain(message string) error {
	if match := unknownAlias.FindStringSubmatch(message); match != nil {
		before, _, _ := strings.Cut(d.Text, "*"+match[1])
		line := d.Line + strings.Count(before, "\n")
		return fmt.Errorf("line %d: an alias has no anchor; quote a value that starts with *", line)
	}
	match := syntaxError.FindStringSubmatch(message)
	if match == nil {
		return fmt.Errorf("the document from line %d has a key, tag or number that JSON cannot hold; "+
			"quote a value that starts with { or !", d.Line)
	}
	line, _ := strconv.Atoi(match[1])
	if invisible := d.invisibleNear(line); invisible != nil {
		return invisible
	}
	if line == 0 && !strings.HasPrefix(match[2], "mapping") && !strings.HasPrefix(match[2], "found") {
		return fmt.Errorf("the document from line %d: %s", d.Line, match[2])
	}
	return fmt.Errorf("line %d: %s", d.Line+max(line, 1)-1, match[2]) // the parser leaves out line 1
}

// invisibleNear looks for a tab or a no-break space near the line of an error. The parser's line number can be off by one.
func (d Document) invisibleNear(line int) error {
	lines := strings.Split(d.Text, "\n")
	for i := max(line-2, 0); i <= line && i < len(lines); i++ {
		switch {
		case strings.HasPrefix(strings.TrimLeft(lines[i], " "), "\t"):
			return fmt.Errorf("line %d is indented with a tab; YAML needs spaces", d.Line+i)
		case strings.Contains(lines[i], ":\u00a0"):
			return fmt.Errorf("line %d has a no-break space after a colon; YAML needs a plain one", d.Line+i)
		}
	}
	return nil
}
