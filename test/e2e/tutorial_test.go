package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// tutorialStep matches a shell block, and the block of its output if one follows at once.
	tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	// onlyReads matches a block that can be run again.
	onlyReads = regexp.MustCompile(`^(addonctl (status|history|revisions)|kubectl -n \S+ get)\b.*\n$`)
	// variesByRun matches times of day, durations and ages.
	variesByRun = regexp.MustCompile(`\d{4}-\d\d-\d\d|\d\d:\d\d(:\d\d)?|\b\d+(\.\d+)?m?s\b`)
)

// With -v, this prints the real output of each block, to paste into the tutorial.
func TestTutorialRunsAsPrinted(t *testing.T) {
	h := exclusive(t)
	page, err := os.ReadFile("../../docs/tutorial.md")
	h.check(err)
	steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
	if len(steps) < 2 || steps[0][1] != "make dev\n" {
		t.Fatalf("want the tutorial to start with make dev and to go on, but its blocks are %q", steps)
	}

	// This takes the place of make dev. Each block gets a shell of its own, so the environment is set there and dev.env is empty.
	h.setNodes(3)
	h.startOperator("--leader-elect")
	dir := h.writeFiles(map[string]string{"bin/dev.env": ""})
	path := strings.Join([]string{filepath.Dir(h.program("addonctl")), filepath.Dir(h.program("kubectl")), os.Getenv("PATH")}, ":")

	for _, step := range steps[1:] {
		script, shown := step[1], step[2]
		var output string
		run := func() error {
			cmd := h.command("/bin/sh", "-ec", "exec 2>&1\n"+script)
			cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+path, "TMPDIR="+dir)
			result := h.run(cmd)
			output = result.Stdout
			if result.Code != 0 {
				return fmt.Errorf("it exited with code %d:\n%s", result.Code, output)
			}
			if strings.Contains(output, "Warning:") && !strings.Contains(shown, "Warning:") {
				return fmt.Errorf("it gives a warning that the tutorial does not show:\n%s", output)
			}
			return wantShownLines(shown, output)
		}
		// A reader takes seconds to reach the next block, and by then the operator has caught up.
		if onlyReads.MatchString(script) {
			h.eventually(script, run)
		} else if err := run(); err != nil {
			h.fail("%s%v", script, err)
		}
		t.Logf("\n$ %s%s", script, output)
	}
}

// wantShownLines checks that the output has each line that the tutorial shows, in order, however it is spaced and wrapped.
// An ellipsis stands for any text.
func wantShownLines(shown, output string) error {
	normalise := func(text string) string {
		return strings.Join(strings.Fields(variesByRun.ReplaceAllString(text, "TIME")), " ")
	}
	rest := normalise(output)
	for part := range strings.FieldsFuncSeq(shown, func(r rune) bool { return r == '\n' || r == '…' }) {
		var found bool
		if _, rest, found = strings.Cut(rest, normalise(part)); !found {
			return fmt.Errorf("docs/tutorial.md shows %q, but the output is:\n%s", part, output)
		}
	}
	return nil
}
