package diff

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/story"
)

const markdownWidth = 100

// markup matches each character that can mean something within a line or a table's cell.
var markup = regexp.MustCompile("[\\\\`*_{}\\[\\]<>()#|!~&$@:]")

// Markdown writes one table, and a section for each addon that has something to show. All that a
// chart or a server has said stands in a code block, where no markup or mention is acted on.
func Markdown(out io.Writer, items []Item, many bool) error {
	var b strings.Builder
	row := func(context string, cells ...string) {
		if many {
			fmt.Fprintf(&b, "| %s ", context)
		}
		fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | "))
	}
	row("Context", "Addon", "Result", "Summary")
	row("---", "---", "---", "---")
	for _, item := range items {
		row(escape(item.Context), escape(cmp.Or(item.Name, "-")), string(item.Result), escape(item.summary()))
	}
	for _, item := range items {
		if item.worthTelling() {
			fmt.Fprintf(&b, "\n### %s\n\n%s", escape(item.title()), fenced(item.lines()))
		}
	}
	_, err := io.WriteString(out, b.String())
	return err
}

func escape(text string) string { return markup.ReplaceAllString(output.Text(text), `\$0`) }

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
			for _, line := range story.Lines(change, story.WasSetBy(change.Manager), markdownWidth-4) {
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
	if i.Problem != nil {
		add("- ", i.problem())
	}
	return lines
}

// fenced makes a code block with a fence that is longer than any run of backticks in it.
func fenced(lines []string) string {
	body, fence := strings.Join(lines, "\n"), "```"
	for strings.Contains(body, fence) {
		fence += "`"
	}
	return fence + "diff\n" + body + "\n" + fence + "\n"
}
