package render

import (
	"slices"
	"strings"

	"ballast.sh/ballast/addons/internal/unread"
	"ballast.sh/ballast/addons/internal/values"
)

// triedAlone bounds the renders that each leave out one value.
const triedAlone = 8

// UnusedValues returns the values that no template names, if the chart also renders the same without them. A chart can use a value
// without naming it, so the renders decide. They are spared where every value is named, which is the usual case.
func (c *Chart) UnusedValues(request Request) []unread.Value {
	given, _ := values.Parse(request.Values) // Values that do not parse have no keys.
	suspects := unread.Find(c.root, given, request.Values)
	if len(suspects) == 0 {
		return nil
	}
	usual := c.linesWithout(request)
	again := usual
	if c.generates || callsGenerator(request.Values) {
		again = c.linesWithout(request)
	}
	if usual == nil || again == nil {
		return nil
	}
	random := usual.dropRandom(again)
	matters := func(left ...unread.Value) bool {
		lines := c.linesWithout(request, left...)
		return lines == nil || usual.missingFrom(lines) > 0 || lines.missingFrom(usual) > random
	}
	if !matters(suspects...) {
		return suspects
	}
	if len(suspects) == 1 {
		return nil
	}
	return slices.DeleteFunc(suspects[:min(len(suspects), triedAlone)], func(suspect unread.Value) bool { return matters(suspect) })
}

// lineCounts says how often a render has each line.
type lineCounts map[string]int

// linesWithout renders the chart without some of the values. It returns nil if that fails.
func (c *Chart) linesWithout(request Request, left ...unread.Value) lineCounts {
	given, err := values.Parse(request.Values)
	if err != nil {
		return nil
	}
	for _, value := range left {
		values.Delete(given, value.Path)
	}
	j := c.newJob(request, func(Query) Answer { return Answer{} })
	merged, err := j.merge(given)
	if err != nil {
		return nil
	}
	outputs, err := j.execute(merged, nil)
	if err != nil {
		return nil
	}
	counts := lineCounts{}
	for _, output := range outputs {
		for line := range strings.Lines(output) {
			counts[line]++
		}
	}
	return counts
}

// missingFrom counts the lines that another render lacks.
func (l lineCounts) missingFrom(other lineCounts) (missing int) {
	for line, count := range l {
		missing += max(0, count-other[line])
	}
	return missing
}

// dropRandom removes the lines that a second render of the same values lacks, and counts them.
func (l lineCounts) dropRandom(again lineCounts) int {
	random := l.missingFrom(again)
	for line, count := range l {
		l[line] = min(count, again[line])
	}
	return random
}
