package diff

import (
	"io"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

const markdownWidth = 100

// Markdown writes one table, and a section for each addon that has something to show.
func Markdown(out io.Writer, items []Item, many bool) error {
	_, err := io.WriteString(out, report(items, many).Markdown()+MarkdownDetails(items))
	return err
}

// MarkdownDetails returns the sections alone.
func MarkdownDetails(items []Item) string {
	var b strings.Builder
	for _, item := range items {
		if item.hasDetails() {
			b.WriteString(output.MarkdownSection(item.title(), "diff", item.lines()))
		}
	}
	return b.String()
}

// lines begin with the marks that a diff block is coloured by.
func (i Item) lines() (lines []string) {
	add := func(prefix, text string) {
		for line := range strings.SplitSeq(output.Lines(text), "\n") {
			lines = append(lines, prefix+line)
		}
	}
	if i.Message != "" {
		add("# ", i.Message)
	}
	for _, e := range entries(i.Diff) {
		add(string(e.mark)+" ", e.text)
		for _, change := range e.changes {
			for _, line := range eventfmt.Lines(change, eventfmt.WasSetBy(change.Manager), markdownWidth-4) {
				if line.Mark == 0 {
					add("    ", line.Text)
				} else {
					add(string(line.Mark)+"     ", line.Text)
				}
			}
		}
	}
	for _, note := range i.Notes {
		add("# ", note)
	}
	for _, f := range i.Findings {
		add("! ", f.String())
	}
	if i.Problem != nil {
		add("- ", i.problem())
	}
	return lines
}
