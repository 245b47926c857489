package source

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"slices"

	"ballast.sh/ballast/addons/internal/limit"
)

var (
	// keyLine captures the indentation with a list item's dash, and a key that needs no quotes.
	keyLine     = regexp.MustCompile(`^( *(?:- +)?)(\w[\w.-]*):(?:\s|$)`)
	entriesLine = regexp.MustCompile(`^entries:\s*(\s#.*)?$`)
	itemLine    = regexp.MustCompile(`^ *-(?: +|$)`)
)

// skim reads an index a line at a time, and leaves out the values that finding one chart does not need: the versions of the other charts,
// and the fields that an entry lacks. It goes by indentation, and keeps whatever is not in YAML's block style.
func skim(index io.Reader, chart string) ([]byte, error) {
	s := skimmer{chart: chart, dropped: -1}
	lines := bufio.NewScanner(index)
	lines.Buffer(nil, int(limit.Index.Most)+1)
	for lines.Scan() {
		s.take(lines.Bytes())
	}
	return s.kept, lines.Err()
}

type skimmer struct {
	chart string
	kept  []byte

	inEntries, inChart bool
	// These are the columns of the charts' names and of the wanted chart's fields, or 0 until one has been seen.
	chartColumn, fieldColumn int
	// dropped is the column of the key whose value is being left out, or -1.
	dropped int
}

func (s *skimmer) take(line []byte) {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	blank := len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
	// A key's list may start in the same column as the key.
	isItsItem := indent == s.dropped && itemLine.Match(line)
	isWithin := blank || indent > s.dropped || isItsItem
	if s.dropped >= 0 && isWithin {
		return
	}
	s.dropped = -1
	if !blank {
		if key := keyLine.FindSubmatch(line); s.isUnwanted(line, indent, key) {
			line = key[0][:len(key[1])+len(key[2])+1]
			s.dropped = len(key[1])
		}
	}
	s.kept = append(append(s.kept, line...), '\n')
}

func (s *skimmer) isUnwanted(line []byte, indent int, key [][]byte) bool {
	dash := itemLine.Find(line)
	switch {
	case indent == 0:
		s.inEntries = entriesLine.Match(line)
		s.inChart = false
		s.chartColumn = 0
	case !s.inEntries:
	case dash == nil && (s.chartColumn == 0 || indent == s.chartColumn):
		s.chartColumn = indent
		s.fieldColumn = 0
		s.inChart = key != nil && string(key[2]) == s.chart
		return key != nil && !s.inChart
	case s.inChart:
		if s.fieldColumn == 0 {
			s.fieldColumn = len(dash)
		}
		return key != nil && len(key[1]) == s.fieldColumn && !slices.Contains([]string{"version", "digest", "urls"}, string(key[2]))
	}
	return false
}
