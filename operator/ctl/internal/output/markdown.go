package output

import (
	"fmt"
	"regexp"
	"strings"

	"ballast.sh/ballast/addons/excerpt"
)

// longestLine keeps one value or message from crowding out the others.
const longestLine = 2000

// markup matches each character that can mean something within a line or a table's cell.
var markup = regexp.MustCompile("[\\\\`*_{}\\[\\]<>()#|!~&$@:]")

// markdownText makes a string safe on one line of Markdown.
func markdownText(text string) string {
	return markup.ReplaceAllString(excerpt.Of(Text(text), longestLine), `\$0`)
}

// Rank says which lines stay in Markdown that is too long.
type Rank int

// The ranks, from the first to be left out.
const (
	RankDetail Rank = iota
	RankOutline
	RankSummary
	RankWarning
	RankFailure
)

// Rank is that of a table's row with this verdict.
func (v Verdict) Rank() Rank {
	if v.Severity() >= SeverityUnknown {
		return RankFailure
	}
	return RankSummary
}

// MarkdownLine is a line of a block.
type MarkdownLine struct {
	Rank Rank
	Text string
}

// MarkdownRow is a row of a table.
type MarkdownRow struct {
	Rank  Rank
	Cells []string
}

// MarkdownBlock is a table or a section. Its head and its tail are printed if any of its lines is.
type MarkdownBlock struct {
	head, tail string
	lines      []MarkdownLine
}

// TableBlock escapes every cell.
func TableBlock(headings []string, rows []MarkdownRow) MarkdownBlock {
	join := func(cells []string) (line string) {
		for _, cell := range cells {
			line += "| " + markdownText(cell) + " "
		}
		return line + "|"
	}
	table := MarkdownBlock{head: join(headings) + "\n" + strings.Repeat("| --- ", len(headings)) + "|\n"}
	for _, row := range rows {
		table.lines = append(table.lines, MarkdownLine{Rank: row.Rank, Text: join(row.Cells)})
	}
	return table
}

// MarkdownLines splits a text into lines for a section, each with a prefix.
func MarkdownLines(rank Rank, prefix, text string) (lines []MarkdownLine) {
	for line := range strings.SplitSeq(Lines(text), "\n") {
		lines = append(lines, MarkdownLine{Rank: rank, Text: excerpt.Of(prefix+line, longestLine)})
	}
	return lines
}

// CodeBlock puts lines into a code block, where no markup or mention is acted on. Its fence is longer than any run of backticks in them.
func CodeBlock(title, language string, lines []MarkdownLine) MarkdownBlock {
	fence := "```"
	for _, line := range lines {
		for run := range strings.FieldsFuncSeq(line.Text, func(r rune) bool { return r != '`' }) {
			fence = max(fence, run+"`")
		}
	}
	return MarkdownBlock{head: fmt.Sprintf("### %s\n\n%s%s\n", markdownText(title), fence, language), tail: fence + "\n", lines: lines}
}

// ParagraphBlock is a block that is among the last to be left out.
func ParagraphBlock(text string) MarkdownBlock {
	if text == "" {
		return MarkdownBlock{}
	}
	return MarkdownBlock{lines: []MarkdownLine{{Rank: RankFailure + 1, Text: markdownText(text)}}}
}

// Rank is the highest of its lines'.
func (b MarkdownBlock) Rank() (highest Rank) {
	for _, line := range b.lines {
		highest = max(highest, line.Rank)
	}
	return highest
}
