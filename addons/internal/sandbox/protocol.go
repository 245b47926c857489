// Package sandbox renders charts and parses their YAML in child processes of this binary. Go can neither
// cancel a template nor survive running out of memory, but it can lose a child.
//
// Parent and child exchange gob messages over the child's standard input and output. After a job the child
// asks any number of questions, each of which gets one reply, and then gives a result or a failure.
package sandbox

import (
	"time"

	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/manifest"
	"ballast.sh/ballast/addons/internal/render"
	"ballast.sh/ballast/addons/internal/unread"
)

// Budget is what one job may use.
type Budget struct {
	CPU    time.Duration
	Memory limit.Size
	// Lookups is how long it may wait for their answers, in all.
	Lookups time.Duration
}

// toChild is a job, or a reply.
type toChild struct {
	Job    *job
	Input  []byte
	Answer render.Answer
}

// job is a call of a Parser if it names one, and otherwise a render.
type job struct {
	Budget    Budget
	InputSize int64

	// Digest names the chart: the child asks for the archive only if it has not loaded it.
	Digest    string
	Manifests bool
	Request   render.Request
	// Unused asks for the values that change nothing, in place of the objects.
	Unused bool

	Parser string
	Args   []byte
}

// span is a part of a job's input.
type span struct{ Offset, Size int64 }

// toParent has one field set.
type toParent struct {
	Read    *span
	Query   *render.Query
	Objects []manifest.Object // These come before those of Result, and get no reply.
	Result  *render.Result
	Unused  []unread.Value
	Parsed  []byte
	Failure *failure
}

// failure is a fault.Error that gob can carry.
type failure struct {
	Reason, Message string
	Temporary       bool
}
