package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os/exec"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/manifest"
	"ballast.sh/ballast/addons/internal/render"
	"ballast.sh/ballast/addons/internal/sandbox/spawn"
)

var (
	// errLost means that the child is gone, or can no longer be understood.
	errLost = errors.New("the child process was lost")
	// errSlowLookups means that the job has waited for the cluster longer than its budget allows.
	errSlowLookups = errors.New("the lookups took too long")
)

// process is the parent's end of one child.
type process struct {
	cmd    *exec.Cmd
	in     *gob.Decoder
	out    *gob.Encoder
	stdin  io.Closer
	stderr *spawn.Head
	// tooLarge is set once the parent has killed it for its memory.
	tooLarge bool
}

func start() (*process, error) {
	child, err := spawn.Next()
	if err != nil {
		return nil, err
	}
	return &process{
		cmd: child.Cmd, stdin: child.Stdin, stderr: child.Stderr, in: gob.NewDecoder(bufio.NewReader(child.Stdout)), out: gob.NewEncoder(child.Stdin),
	}, nil
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) stop() {
	p.kill()
	_ = p.stdin.Close()
	_ = p.cmd.Wait()
}

// run sees one job through to the child's last message. After an error the process is of no more use.
func (p *process) run(ctx context.Context, w work) (last toParent, err error) {
	stopKilling := context.AfterFunc(ctx, p.kill)
	stopWatching := p.watchMemory(w.job.Budget.Memory)
	defer func() {
		stopWatching()
		wasCancelled := !stopKilling()
		if wasCancelled || p.tooLarge {
			err = errLost
		}
	}()
	w.job.InputSize = int64(len(w.input))
	next := toChild{Job: &w.job}
	lookupTime := w.job.Budget.Lookups
	for {
		message, err := p.exchange(next)
		switch {
		case err != nil:
			return toParent{}, errLost
		case message.Read != nil:
			next = toChild{Input: w.input[message.Read.Offset:][:message.Read.Size]}
		case message.Query != nil:
			deadline := time.Now().Add(lookupTime)
			lookup, cancel := context.WithDeadline(ctx, deadline)
			next = toChild{Answer: answer(lookup, w.task, *message.Query)}
			cancel()
			lookupTime = time.Until(deadline)
			if lookupTime <= 0 {
				return toParent{}, errSlowLookups
			}
		default:
			return message, nil
		}
	}
}

// exchange sends a message and returns the child's next, with all the objects of a result that comes in several.
func (p *process) exchange(sent toChild) (toParent, error) {
	if err := p.out.Encode(sent); err != nil {
		return toParent{}, err
	}
	var earlier []manifest.Object
	for {
		var message toParent
		err := p.in.Decode(&message)
		if message.Result != nil {
			message.Result.Objects = append(earlier, message.Result.Objects...)
		}
		if err != nil || message.Objects == nil {
			return message, err
		}
		earlier = append(earlier, message.Objects...)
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
func (p *process) autopsy(w work) *fault.Error {
	printed := func(words string) bool { return bytes.Contains(p.stderr.Data, []byte(words)) }
	switch code := p.cmd.ProcessState.ExitCode(); {
	case code == exitOutOfTime:
		return limit.Exceeded("the CPU time for "+w.what, w.job.Budget.CPU)
	case p.tooLarge, code == exitOutOfMemory, printed("out of memory"), printed("cannot allocate memory"), printed("stack overflow"):
		return limit.Exceeded("the memory for "+w.what, w.job.Budget.Memory)
	}
	return fault.Temporary(w.reason,
		"the process for %s ended (%s); if it was killed, the operator may need more memory", w.what, p.cmd.ProcessState)
}
