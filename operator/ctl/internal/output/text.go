package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Text makes a string safe on one line of a terminal. Control characters, direction marks and
// bytes that are not UTF-8 are spelled out as Go would: \n, \x1b, \u202e.
func Text(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case unicode.IsGraphic(r):
			b.WriteString(s[:size])
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
		s = s[size:]
	}
	return b.String()
}

// Lines is Text for a string whose line breaks should stay.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Text(line)
	}
	return strings.Join(lines, "\n")
}

// Wrap breaks one line into lines of at most width columns, between words where it can.
func Wrap(line string, width int) []string {
	var lines []string
	width = max(width, 2) // the widest character
	for runewidth.StringWidth(line) > width {
		head := runewidth.Truncate(line, width, "")
		if space := strings.LastIndexByte(head, ' '); space > 0 && line[len(head)] != ' ' {
			head = head[:space]
		}
		lines = append(lines, strings.TrimRight(head, " "))
		line = strings.TrimLeft(line[len(head):], " ")
	}
	if line == "" && len(lines) > 0 {
		return lines
	}
	return append(lines, line)
}

// Count gives "1 addon" or "2 addons", for a noun whose plural takes an s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
