package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// commentSize is GitHub's limit on a pull request's comment. That counts characters, which are never more than the bytes.
	commentSize = 65536
	// noteSize is room for the sentence on what is left out.
	noteSize = 200
)

// Comment joins blocks into Markdown that fits in a pull request's comment, and says what it has left out for that.
func Comment(blocks ...MarkdownBlock) string {
	kept := make([][]MarkdownLine, len(blocks))
	for i, block := range blocks {
		kept[i] = block.lines
	}
	if whole := joinBlocks(blocks, kept); len(whole) <= commentSize {
		return whole
	}
	return joinBlocks(blocks, linesThatFit(blocks))
}

func joinBlocks(blocks []MarkdownBlock, kept [][]MarkdownLine) string {
	var parts []string
	lostLines, lostBlocks := 0, 0
	for i, block := range blocks {
		lost := len(block.lines) - len(kept[i])
		lostLines += lost
		if len(kept[i]) == 0 {
			lostBlocks += min(lost, 1)
			continue
		}
		var b strings.Builder
		b.WriteString(block.head)
		for _, line := range kept[i] {
			b.WriteString(line.Text + "\n")
		}
		b.WriteString(block.tail)
		if lost > 0 {
			fmt.Fprintf(&b, "\n(%s left out.)\n", Count(lost, "line"))
		}
		parts = append(parts, b.String())
	}
	if lostLines > 0 {
		what := Count(lostLines, "line")
		if lostBlocks > 0 {
			what += ", with " + Count(lostBlocks, "whole section") + ","
		}
		parts = slices.Insert(parts, 0, "**This has "+what+" left out, to fit in a comment.** The command's text and JSON output have them all.\n")
	}
	return strings.Join(parts, "\n")
}

// linesThatFit takes lines by their rank. Within a rank the blocks take turns, so that one long diff does not hide the others.
func linesThatFit(blocks []MarkdownBlock) [][]MarkdownLine {
	type candidate struct {
		rank               Rank
		turn, block, index int
	}
	var all []candidate
	for b, block := range blocks {
		turns := map[Rank]int{}
		for i, line := range block.lines {
			all = append(all, candidate{rank: line.Rank, turn: turns[line.Rank], block: b, index: i})
			turns[line.Rank]++
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.turn, b.turn)) })
	taken := make([][]int, len(blocks))
	room := commentSize - noteSize
	for _, c := range all {
		block := blocks[c.block]
		if taken[c.block] == nil {
			room -= len(block.head) + len(block.tail) + len("\n\n(1000000000 lines left out.)\n")
		}
		room -= len(block.lines[c.index].Text) + 1
		if room < 0 {
			break
		}
		taken[c.block] = append(taken[c.block], c.index)
	}
	kept := make([][]MarkdownLine, len(blocks))
	for b, indexes := range taken {
		for _, i := range slices.Sorted(slices.Values(indexes)) {
			kept[b] = append(kept[b], blocks[b].lines[i])
		}
	}
	return kept
}
