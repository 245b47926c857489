package output

import "strings"

// MarkdownText makes a string safe on one line of Markdown.
func MarkdownText(text string) string { return markdownText(text) }

// MarkdownTable is a table by itself.
func MarkdownTable(headings []string, cells [][]string) string {
	var rows []MarkdownRow
	for _, row := range cells {
		rows = append(rows, MarkdownRow{Cells: row})
	}
	return Comment(TableBlock(headings, rows))
}

// MarkdownSection is a code block by itself.
func MarkdownSection(title, language string, lines []string) string {
	return "\n" + Comment(CodeBlock(title, language, MarkdownLines(RankDetail, "", strings.Join(lines, "\n"))))
}
