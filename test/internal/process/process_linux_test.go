package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/test/internal/poll"
)

func TestAChildDiesWithItsKilledParent(t *testing.T) {
	if dir := os.Getenv("PARENT_DIR"); dir != "" {
		child, err := Start(exec.Command("sleep", "300"), filepath.Join(dir, "child.log"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(child.PID())
		<-child.Done()
		return
	}
	dir := t.TempDir()
	cmd := exec.Command(os.Args[0], "-test.run="+t.Name())
	cmd.Env = append(os.Environ(), "PARENT_DIR="+dir)
	parent, err := Start(cmd, filepath.Join(dir, "parent.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer parent.Kill()
	var child int
	if err := parent.WaitUntil(t.Context(), func() (err error) {
		child, err = strconv.Atoi(strings.TrimSpace(parent.Output()))
		return err
	}); err != nil {
		t.Fatal(err)
	}

	parent.Kill()
	if err := poll.Until(t.Context(), time.Minute, func() error {
		// An orphan that nobody collects stays as a zombie, in state Z.
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child)); err == nil && !strings.Contains(string(stat), ") Z ") {
			return errors.New("the child still runs")
		}
		return nil
	}); err != nil {
		t.Error(err)
	}
}

func TestAFailedStartQuotesTheProgram(t *testing.T) {
	p, err := Start(exec.Command("sh", "-c", "echo unknown flag; exit 2"), filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	err = p.WaitUntil(t.Context(), func() error { return errors.New("not listening") })
	if text := fmt.Sprint(err); !strings.Contains(text, "exited with code 2") || !strings.Contains(text, "unknown flag") {
		t.Errorf("the error is %q, want the exit code and the output", text)
	}
}
