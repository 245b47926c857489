// Package sandbox renders charts in child processes of this binary. Go can neither cancel a template nor
// survive running out of memory, but it can lose a child.
//
// Parent and child exchange gob messages over the child's standard input and output. After a job the child
// asks any number of questions, each of which gets one reply, and then gives a result or a failure.
package sandbox

import (
	"time"

	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/render"
)

// childVariable, in the environment, turns a process into a child.
const childVariable = "BALLAST_RENDER_CHILD"

// Budget is what one render may use.
type Budget struct {
	CPU    time.Duration
	Memory limit.Size
}

// toChild is a job, or a reply.
type toChild struct {
	Job     *job
	Archive []byte
	Answer  render.Answer
}

// job names its chart by digest: the child asks for the archive only if it has not loaded it.
type job struct {
	Digest  string
	Request render.Request
	Budget  Budget
}

// toParent has one field set.
type toParent struct {
	NeedArchive bool
	Query       *render.Query
	Result      *render.Result
	Failure     *failure
}

// failure is a fault.Error that gob can carry.
type failure struct {
	Reason, Message string
	Temporary       bool
}
