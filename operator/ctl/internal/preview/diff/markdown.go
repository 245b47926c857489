package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

const markdownWidth = 100

// markdown is one table, and a section for each diff that has something to show.
func markdown(items []Item, many bool, caveat string) string {
	fleetSize := len(output.Group(items, func(i Item) string { return i.Context }))
	blocks := append([]output.MarkdownBlock{table(items, many, fleetSize)}, Sections(items, fleetSize)...)
	return output.Comment(append(blocks, output.ParagraphBlock(caveat))...)
}

// table has one row for the clusters in which an addon has the same result and summary. Failures and warnings come first.
func table(items []Item, many bool, fleetSize int) output.MarkdownBlock {
	first := 1
	if many {
		first = 0
	}
	var rows []output.MarkdownRow
	for _, group := range output.Group(items, func(i Item) [3]string { return [3]string{i.Name, string(i.Result), i.summary()} }) {
		item := group[0]
		cells := []string{clustersOf(group, fleetSize), cmp.Or(item.Name, "-"), string(item.Result), item.summary()}
		row := output.MarkdownRow{Rank: item.Result.Rank(), Cells: cells[first:]}
		if item.warnings() > 0 {
			row.Rank = max(row.Rank, output.RankWarning)
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b output.MarkdownRow) int { return cmp.Compare(b.Rank, a.Rank) })
	return output.TableBlock([]string{"Context", "Addon", "Result", "Summary"}[first:], rows)
}

// Sections has one section for the clusters in which an addon has the same diff. Failures and warnings come first.
func Sections(items []Item, fleetSize int) (sections []output.MarkdownBlock) {
	items = slices.DeleteFunc(slices.Clone(items), func(i Item) bool { return !i.hasDetails() })
	for _, group := range output.Group(items, func(i Item) [2]string { return [2]string{i.Name, textOf(i.commonLines())} }) {
		lines := group[0].lines()
		if slices.ContainsFunc(group[1:], func(other Item) bool { return !slices.Equal(other.lines(), lines) }) {
			lines = group[0].commonLines()
		}
		sections = append(sections, output.CodeBlock(cluster.Title(clustersOf(group, fleetSize), group[0].Name), "diff", lines))
	}
	slices.SortStableFunc(sections, func(a, b output.MarkdownBlock) int { return cmp.Compare(b.Rank(), a.Rank()) })
	return sections
}

func clustersOf(items []Item, fleetSize int) string {
	var contexts []string
	for _, item := range items {
		contexts = append(contexts, item.Context)
	}
	return output.Clusters(contexts, fleetSize)
}

func textOf(lines []output.MarkdownLine) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

var (
	revisionNumber = regexp.MustCompile(`^Revision \d+`)
	maskedDigest   = regexp.MustCompile(`masked:[0-9a-f]{12}`)
)

// commonLines is lines without what differs between clusters for the same change: the revision's number, the count of pods,
// and the digests of masked values.
func (i Item) commonLines() []output.MarkdownLine {
	i.Message = revisionNumber.ReplaceAllString(i.Message, "A new revision")
	i.Objects = slices.Clone(i.Objects)
	for n, o := range i.Objects {
		if o.Restarts > 0 {
			i.Objects[n].Restarts = uncounted
		}
	}
	lines := i.lines()
	for n, line := range lines {
		lines[n].Text = maskedDigest.ReplaceAllString(line.Text, "masked")
	}
	return lines
}

// lines begin with the marks that a diff block is coloured by.
func (i Item) lines() (lines []output.MarkdownLine) {
	add := func(rank output.Rank, prefix, text string) {
		lines = append(lines, output.MarkdownLines(rank, prefix, text)...)
	}
	if i.Problem != nil {
		add(output.RankFailure, "- ", i.problem())
	}
	for _, f := range i.Findings {
		add(ranks[f.Severity], "! ", f.String())
	}
	if i.Message != "" {
		add(output.RankOutline, "# ", i.Message)
	}
	for _, note := range i.Notes {
		add(i.rankOfNote(note), "# ", note)
	}
	var labels []entry
	i.Objects, labels = foldVersionLabels(i.Objects)
	for _, e := range append(labels, entries(i.Diff)...) {
		if e.mark == marks[preview.Prune] {
			add(output.RankWarning, string(e.mark)+" ", e.text)
		} else {
			add(output.RankOutline, string(e.mark)+" ", e.text)
		}
		for _, change := range e.changes {
			for _, line := range eventfmt.Lines(change, eventfmt.WasSetBy(change.Manager), markdownWidth-4) {
				if line.Mark == 0 {
					add(output.RankDetail, "    ", line.Text)
				} else {
					add(output.RankDetail, string(line.Mark)+"     ", line.Text)
				}
			}
		}
	}
	return lines
}

var ranks = map[preview.Severity]output.Rank{
	preview.Blocker: output.RankFailure,
	preview.Unknown: output.RankFailure,
	preview.Warning: output.RankWarning,
	preview.Waived:  output.RankOutline,
}

func (i Item) rankOfNote(note string) output.Rank {
	if i.Stuck != nil && note == i.Stuck.Message {
		return output.RankFailure
	}
	return output.RankOutline
}
