package eventfmt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kylelemons/godebug/diff"
	"github.com/mattn/go-runewidth"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store"
)

const (
	// contextLines of a long value stand on each side of what changed in it.
	contextLines = 2
	absent       = "(none)"
	// maxValueLength is the most characters that a value of one line, or one word of a longer value, is shown with.
	maxValueLength = 200
)

// bare matches the strings that need no quotes to be told from anything else.
var bare = regexp.MustCompile(`^[\w/][\w./:@=+-]*$`)

var longWord = regexp.MustCompile(fmt.Sprintf(`\S{%d,}`, maxValueLength+1))

// Line is one line of a change. Mark is '-' or '+' for a value that goes or comes, ' ' for one
// that stays, and 0 for the line that names the field.
type Line struct {
	Mark byte
	Text string
}

// Change prints one field's move, with a note in brackets if there is one.
func Change(p *output.Printer, indent int, change store.Change, note string) {
	marks := map[byte]output.Style{'-': output.Red, '+': output.Green, ' ': output.Faint}
	for _, line := range Lines(change, note, p.Width-indent) {
		if line.Mark == 0 {
			p.Hanging(indent, output.Plain, output.Text(line.Text))
			continue
		}
		// Spaces can be what changed, so a value is cut at the margin and not between words.
		for part := range strings.SplitSeq(runewidth.Wrap(output.Text(line.Text), p.Width-indent-4), "\n") {
			p.Linef("%*s%s", indent+2, "", p.Paint(marks[line.Mark], string(line.Mark)+" "+part))
		}
	}
}

// Lines lays a change out: on one line if that fits the width, and otherwise line by line.
func Lines(change store.Change, note string, width int) []Line {
	if note != "" {
		note = "  (" + note + ")"
	}
	if change.From == nil && change.To == nil {
		return []Line{{Text: change.Path + note}}
	}
	change.From, change.To = shorten(change.From, change.To), shorten(change.To, change.From)
	from, to := block(change.From), block(change.To)
	short := change.Path + ": " + inline(change.From) + " → " + inline(change.To) + note
	if runewidth.StringWidth(output.Text(short)) <= width && !multiline(change.From) && !multiline(change.To) {
		return []Line{{Text: short}}
	}
	lines := []Line{{Text: change.Path + note}}
	chunks := diff.DiffChunks(from, to)
	if len(chunks) == 0 {
		return []Line{{Text: short}}
	}
	for i, chunk := range chunks {
		lines = appendLines(lines, '-', chunk.Deleted)
		lines = appendLines(lines, '+', chunk.Added)
		lines = appendLines(lines, ' ', abridge(chunk.Equal, len(lines) > 1, i < len(chunks)-1))
	}
	return lines
}

func appendLines(lines []Line, mark byte, texts []string) []Line {
	for _, text := range texts {
		if len(text) > maxValueLength {
			text = longWord.ReplaceAllStringFunc(text, func(word string) string { return excerpt([]rune(word), 0) })
		}
		lines = append(lines, Line{mark, text})
	}
	return lines
}

// shorten cuts a long string of one line down to where it first differs from another value.
func shorten(value, other json.RawMessage) json.RawMessage {
	if len(value) <= maxValueLength || multiline(value) {
		return value
	}
	own := []rune(text(value))
	others := []rune(text(other))
	same := 0
	if len(own) <= maxValueLength {
		return value
	}
	for same < min(len(own), len(others)) && own[same] == others[same] {
		same++
	}
	return field.JSON(excerpt(own, same))
}

func excerpt(value []rune, at int) string {
	const before, shown = 16, 56
	start, lead := max(min(at-before, len(value)-shown), 0), ""
	if start > 0 {
		lead = "…"
	}
	return fmt.Sprintf("%s%s… (%d characters)", lead, string(value[start:start+shown]), len(value))
}

// abridge keeps the equal lines that are next to a change before or after them.
func abridge(equal []string, before, after bool) []string {
	var head, tail int
	if before {
		head = contextLines
	}
	if after {
		tail = contextLines
	}
	if len(equal) <= head+tail+1 {
		return equal
	}
	return slices.Concat(equal[:head], []string{"…"}, equal[len(equal)-tail:])
}

// text returns a string value, and "" for any other.
func text(value json.RawMessage) (s string) {
	_ = json.Unmarshal(value, &s)
	return s
}

func multiline(value json.RawMessage) bool {
	return strings.Contains(text(value), "\n")
}

// inline gives a value on one line. The string "2" keeps its quotes, to differ from the number.
func inline(value json.RawMessage) string {
	if value == nil {
		return absent
	}
	if s := text(value); bare.MatchString(s) && !json.Valid([]byte(s)) {
		return s
	}
	// The log may hold markup escaped, as \u003c.
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) != nil {
		return string(value)
	}
	return string(field.JSON(decoded))
}

// block gives a value as lines: a text's own, or YAML for a map or a list.
func block(value json.RawMessage) []string {
	if len(value) == 0 {
		return nil
	}
	if s := text(value); strings.Contains(s, "\n") {
		return strings.Split(strings.TrimSuffix(s, "\n"), "\n")
	}
	if value[0] == '{' || value[0] == '[' {
		if document, err := yaml.JSONToYAML(value); err == nil {
			return strings.Split(strings.TrimSuffix(string(document), "\n"), "\n")
		}
	}
	return []string{inline(value)}
}

// Value gives a value on one line. A long text is cut down to where it first differs from another value.
func Value(value, other json.RawMessage) string {
	if multiline(value) {
		value = field.JSON(strings.ReplaceAll(text(value), "\n", "↵"))
		other = field.JSON(strings.ReplaceAll(text(other), "\n", "↵"))
	}
	return inline(shorten(value, other))
}
