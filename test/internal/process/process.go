// Package process runs the programs of a test: servers that die with their parent, and commands that finish.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"ballast.sh/ballast/test/internal/poll"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
)

// Process is a program that runs in the background.
type Process struct {
	cmd     *exec.Cmd
	logFile string
	done    chan struct{}
}

// Start runs the command, and appends all that it prints to logFile.
func Start(cmd *exec.Cmd, logFile string) (*Process, error) {
	log, err := os.OpenFile(logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, attributes()
	p := &Process{cmd: cmd, logFile: logFile, done: make(chan struct{})}
	started := make(chan error)
	go p.run(started)
	return p, <-started
}

func (p *Process) run(started chan<- error) {
	// Linux sends the parent-death signal when the thread that forked ends, so that thread must outlive the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	err := p.cmd.Start()
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // ExitCode has the outcome.
	}
}

// WaitUntil polls ready. It gives up at once if the program exits, and quotes its last lines.
func (p *Process) WaitUntil(ctx context.Context, ready func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.done:
			cancel(fmt.Errorf("it exited with code %d", p.ExitCode()))
		case <-ctx.Done():
		}
	}()
	if err := poll.Until(ctx, startTimeout, ready); err != nil {
		return fmt.Errorf("start %s: %w\n%s", filepath.Base(p.cmd.Path), err, Tail(p.Output(), 20))
	}
	return nil
}

// PID is the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the program has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Running reports whether the program has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// ExitCode waits for the program to exit. It returns -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal, such as SIGSTOP to freeze the program. One that has exited ignores it.
func (p *Process) Signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal)
}

// Stop asks the program to exit, and returns an error unless it does so cleanly.
func (p *Process) Stop() error {
	p.Signal(syscall.SIGTERM)
	p.Signal(syscall.SIGCONT)
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		p.Kill()
		return fmt.Errorf("%s ignored SIGTERM for %v", filepath.Base(p.cmd.Path), stopTimeout)
	}
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s ended with %v", filepath.Base(p.cmd.Path), p.cmd.ProcessState)
	}
	return nil
}

// Kill ends the program with SIGKILL, and waits until it is gone. A nil Process is gone already.
func (p *Process) Kill() {
	if p != nil && p.Running() {
		p.Signal(syscall.SIGKILL)
		<-p.done
	}
}

// Output is all that is in the program's log file, with what earlier runs left there.
func (p *Process) Output() string {
	data, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

// Tail returns the last n lines of a text.
func Tail(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
