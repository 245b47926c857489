package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/oldoperator"
	"ballast.sh/ballast/test/internal/replicas"
)

// The terminal's codes for each style.
const (
	bold  = "1"
	faint = "2"
	red   = "31"
	green = "32"
)

// cast gives field managers the names that the narration uses.
var cast = map[string]string{dnsautoscaler.Manager: "autoscaler", oldoperator.Manager: "old operator", "ballast": "Ballast"}

// screen prints the demo, in colour if it goes to a terminal.
type screen struct{ colour bool }

func newScreen() screen {
	return screen{colour: term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (s screen) paint(style, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s screen) heading(text string) { fmt.Printf("\n%s\n\n", s.paint(bold, text)) }

func (s screen) say(format string, args ...any) { fmt.Println("  " + fmt.Sprintf(format, args...)) }

func (s screen) quote(text string) {
	for line := range strings.Lines(text) {
		s.say("  %s", s.paint(faint, strings.TrimSuffix(line, "\n")))
	}
	fmt.Println()
}

// moment is one line of the story: a dot for each ready pod, a ring for each lost one, and who moved the count.
func (s screen) moment(label string, ready int, moves replicas.Moves) {
	var told []string
	lost := 0
	for _, move := range moves {
		text := fmt.Sprintf("%s %d → %d", cmp.Or(cast[move.Manager], move.Manager), move.From, move.To)
		if len(replicas.Moves{move}.Dips(dnsautoscaler.Manager)) > 0 {
			text, lost = s.paint(red, text), int(move.From-move.To)
		}
		told = append(told, text)
	}
	pods := s.paint(green, strings.Repeat("●", ready)) + s.paint(red, strings.Repeat("○", lost))
	s.say("%s  %s  %s", label, pods, cmp.Or(strings.Join(told, ", then "), s.paint(faint, fmt.Sprintf("stays at %d", ready))))
}

func (s screen) scoreboard(old, ballast score) {
	s.heading("The same half hour, counted by a watch and the API server's audit log")
	s.say("%-12s %12s %9s %7s", "", "scale-downs", "requests", "writes")
	row := func(name string, score score) {
		style := green
		if score.scaleDowns > 0 {
			style = red
		}
		s.say("%-12s %s", name, s.paint(style, fmt.Sprintf("%12d %9d %7d", score.scaleDowns, score.requests, score.writes)))
	}
	row("old operator", old)
	row("Ballast", ballast)
}
