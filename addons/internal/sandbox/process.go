package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/render"
)

// errLost means that the child is gone, or can no longer be understood.
var errLost = errors.New("the render process was lost")

// process is the parent's end of one child.
type process struct {
	cmd    *exec.Cmd
	in     *gob.Decoder
	out    *gob.Encoder
	stdin  io.Closer
	stderr head
}

func start() (*process, error) {
	// This name still works after the binary's file has been replaced.
	self := "/proc/self/exe"
	if _, err := os.Stat(self); err != nil || runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	p := &process{cmd: exec.Command(self)}
	p.cmd.Args = []string{"ballast-render"}
	// One thread renders, and one is left for the collector and the watchdog.
	p.cmd.Env = append(os.Environ(), childVariable+"=1", "GOMAXPROCS=2")
	p.cmd.Stderr = &p.stderr
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stdin = stdin
	p.in, p.out = gob.NewDecoder(bufio.NewReader(stdout)), gob.NewEncoder(stdin)
	return p, p.cmd.Start()
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) stop() {
	p.kill()
	_ = p.stdin.Close()
	_ = p.cmd.Wait()
}

// run sees one task through. After errLost the process is of no more use.
func (p *process) run(ctx context.Context, task Task, budget Budget) (result render.Result, err error) {
	spare := context.AfterFunc(ctx, p.kill)
	defer func() {
		if !spare() {
			err = errLost
		}
	}()
	next := toChild{Job: &job{Digest: task.Archive.Digest, Request: task.Request, Budget: budget}}
	for {
		var message toParent
		if p.out.Encode(next) != nil || p.in.Decode(&message) != nil {
			return render.Result{}, errLost
		}
		switch {
		case message.NeedArchive:
			next = toChild{Archive: task.Archive.Data}
		case message.Query != nil:
			next = toChild{Answer: answer(ctx, task, *message.Query)}
		case message.Failure != nil:
			f := message.Failure
			return render.Result{}, &fault.Error{Reason: f.Reason, Temporary: f.Temporary, Err: errors.New(f.Message)}
		default:
			return *message.Result, nil
		}
	}
}

func answer(ctx context.Context, task Task, q render.Query) render.Answer {
	if task.Lookup == nil {
		return render.Answer{}
	}
	data, err := task.Lookup(ctx, q.APIVersion, q.Kind, q.Namespace, q.Name)
	if err == nil {
		return render.Answer{JSON: data}
	}
	reason := string(apierrors.ReasonForError(err))
	if reason == "" {
		reason = "the API server gave no answer"
	}
	return render.Answer{Error: err.Error(), Reason: reason}
}

// autopsy says why a stopped child ended. What it printed is never shown: a panic can quote a value.
func (p *process) autopsy(budget Budget) *fault.Error {
	printed := func(words string) bool { return bytes.Contains(p.stderr.data, []byte(words)) }
	switch code := p.cmd.ProcessState.ExitCode(); {
	case code == exitOutOfTime:
		return limit.Exceeded("the render time", budget.CPU)
	case code == exitOutOfMemory, printed("out of memory"), printed("cannot allocate memory"), printed("stack overflow"):
		return limit.Exceeded("the render's memory", budget.Memory)
	}
	return fault.Temporary(fault.RenderFailed,
		"the render process ended (%s); if it was killed, the operator may need more memory", p.cmd.ProcessState)
}

// head keeps the start of what is written to it.
type head struct{ data []byte }

func (h *head) Write(data []byte) (int, error) {
	const size = 1024
	h.data = append(h.data, data[:min(len(data), size-len(h.data))]...)
	return len(data), nil
}
