package process

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Result is what a command printed, and how it ended.
type Result struct {
	Command        string
	Stdout, Stderr string
	// Code is the exit code, or -1 if a signal ended the command.
	Code int
}

// Run waits for a command. An exit code other than 0 is a result, not an error.
func Run(cmd *exec.Cmd) (Result, error) {
	runtime.LockOSThread() // As in Process.run.
	defer runtime.UnlockOSThread()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &stdout, &stderr, attributes()
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return Result{}, err
	}
	return Result{
		Command: filepath.Base(cmd.Path) + " " + strings.Join(cmd.Args[1:], " "),
		Stdout:  stdout.String(),
		Stderr:  stderr.String(),
		Code:    cmd.ProcessState.ExitCode(),
	}, nil
}

// Output returns the standard output of a command that must succeed.
func Output(cmd *exec.Cmd) (string, error) {
	result, err := Run(cmd)
	if err == nil && result.Code != 0 {
		err = errors.New(result.String())
	}
	return result.Stdout, err
}

// String gives the whole result, for a failure's message.
func (r Result) String() string {
	return fmt.Sprintf("%s exited with code %d:\n%s%s", r.Command, r.Code, r.Stdout, r.Stderr)
}
