package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/proxy"
)

// testOperator is an operator process. Its Options, addresses and Process are there to be used too.
type testOperator struct {
	*ballast.Operator
	h *harness
	// expected says that the test means the operator to be running.
	expected bool
}

// newOperator prepares an operator for an exclusive or isolated test, and does not start it.
// It becomes h.operator.
func (h *harness) newOperator(options ballast.Options) *testOperator {
	h.t.Helper()
	if h.sharing {
		h.t.Fatal("a shared test may not run an operator; use exclusive")
	}
	if options.Program == "" {
		options.Program = h.program("addon-operator")
	}
	operator, err := ballast.NewOperator(h.cluster, options)
	h.check(err)
	o := &testOperator{Operator: operator, h: h}
	h.operator, h.operators = o, append(h.operators, o)
	h.t.Cleanup(func() {
		if err := crashOf(operator); err != nil && o.expected {
			h.t.Error(err)
		}
		o.Kill()
	})
	return o
}

// startOperator runs an operator with these extra flags, and waits until it is ready.
func (h *harness) startOperator(args ...string) *testOperator {
	h.t.Helper()
	o := h.newOperator(ballast.Options{Args: args})
	o.start()
	return o
}

// newProxiedOperator is newOperator, for one whose requests all go through the proxy.
func (h *harness) newProxiedOperator(args ...string) (*testOperator, *proxy.Proxy) {
	h.t.Helper()
	p, user := h.proxy()
	return h.newOperator(ballast.Options{User: user, Args: args}), p
}

// start runs the operator on the data and ports that it had, and waits until it is ready.
func (o *testOperator) start() {
	o.h.t.Helper()
	o.h.check(o.Start(o.h.ctx))
	o.expected = true
}

// stop sends SIGTERM, and fails the test unless the operator exits cleanly.
func (o *testOperator) stop() {
	o.h.t.Helper()
	o.release()
	if err := o.Stop(); err != nil {
		o.h.fail("%v", err)
	}
}

// kill sends SIGKILL.
func (o *testOperator) kill() {
	o.h.t.Helper()
	o.release()
	o.Kill()
}

func (o *testOperator) restart() {
	o.h.t.Helper()
	o.stop()
	o.start()
}

// loseLog restarts the operator with no history at all: an empty data folder, and no copy in the API server.
func (o *testOperator) loseLog() {
	o.h.t.Helper()
	o.stop()
	o.h.check(errors.Join(os.RemoveAll(o.DataDir), o.h.removeCopy(o.h.ctx)))
	o.start()
}

func (o *testOperator) release() {
	o.h.t.Helper()
	if o.h.sharing {
		o.h.t.Fatal("a shared test may not stop the operator; use exclusive")
	}
	if o.expected {
		o.expected = false
		o.h.check(crashOf(o.Operator))
	}
}

// output is all that the operator has printed, in every run.
func (o *testOperator) output() string {
	data, _ := os.ReadFile(o.LogFile) // There is no file before the first run.
	return string(data)
}

func (o *testOperator) eventsFile() string { return filepath.Join(o.DataDir, "events.db") }

func crashOf(o *ballast.Operator) error {
	if o.Process == nil || o.Running() {
		return nil
	}
	return fmt.Errorf("the operator exited with code %d:\n%s", o.ExitCode(), process.Tail(o.Output(), 80))
}
