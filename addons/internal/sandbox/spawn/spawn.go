// Package spawn starts the sandbox's child processes. It imports so little that it can do so while the rest of the program initialises.
package spawn

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
)

// Variable, in the environment, turns a process into a child. Its value is Hurried for one that spends memory to save time.
const (
	Variable = "BALLAST_RENDER_CHILD"
	Hurried  = "hurried"
)

// Child is a process of this same binary.
type Child struct {
	Cmd    *exec.Cmd
	Stdin  io.WriteCloser
	Stdout io.Reader
	// Stderr is the start of what it has printed there.
	Stderr *Head
}

var (
	mu      sync.Mutex
	hurried bool
	// ahead is the child that Hurry has started, until it is taken.
	ahead *Child
)

// Hurry starts the first child before it is needed, and makes all children collect garbage less often. Their limits stay the same.
// A child that gets no work ends with its parent.
func Hurry() {
	mu.Lock()
	defer mu.Unlock()
	if !hurried {
		hurried = true
		ahead, _ = start() // The first job tries again, and reports a failure.
	}
}

// Next returns a child that has had no work.
func Next() (*Child, error) {
	mu.Lock()
	defer mu.Unlock()
	if child := ahead; child != nil {
		ahead = nil
		return child, nil
	}
	return start()
}

func start() (child *Child, err error) {
	// This name still works after the binary's file has been replaced.
	self := "/proc/self/exe"
	if _, err := os.Stat(self); err != nil || runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	child = &Child{Cmd: exec.Command(self), Stderr: &Head{}}
	cmd := child.Cmd
	cmd.Args = []string{"ballast-render"}
	// One thread renders, and one is left for the collector and the watchdog.
	cmd.Env = append(os.Environ(), Variable+"=1", "GOMAXPROCS=2")
	if hurried {
		cmd.Env = append(cmd.Env, Variable+"="+Hurried, "GOGC=400")
	}
	cmd.Stderr = child.Stderr
	if child.Stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if child.Stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return child, nil
}

// Head keeps the start of what is written to it.
type Head struct{ Data []byte }

func (h *Head) Write(data []byte) (int, error) {
	const size = 1024
	h.Data = append(h.Data, data[:min(len(data), size-len(h.Data))]...)
	return len(data), nil
}
