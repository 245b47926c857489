package usage

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/process"
)

func TestAChildsTimeAndMemoryCount(t *testing.T) {
	// The outer shell only waits. The inner one holds 20 MB, and spends time on reading it.
	const script = `sh -c 'held=$(head -c 20000000 /dev/zero | tr "\0" x); echo holding; read end' <&0; :`
	cmd := exec.Command("sh", "-c", script)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p, err := process.Start(cmd, filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer p.Kill()
	defer stdin.Close()
	if err := p.WaitUntil(t.Context(), func() error {
		if !strings.Contains(p.Output(), "holding") {
			return errors.New("the child is still reading")
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}

	if peak, err := PeakMemory(p.PID())(); err != nil || peak < 20e6 {
		t.Errorf("the peak is %d bytes (error: %v), want at least the child's 20 MB", peak, err)
	}
	if cpu, err := CPU(p.PID()); err != nil || cpu == 0 {
		t.Errorf("the time is %v (error: %v), want the child's", cpu, err)
	}
}
