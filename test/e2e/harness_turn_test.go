package e2e

import (
	"context"
	"errors"
	"testing"
	"time"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/cluster"
)

// How many tests of each kind run at once. They mostly wait, so this is more than there are cores.
var (
	sharedTurns    = make(chan struct{}, 5)
	exclusiveTurns = make(chan struct{}, 3)
	isolatedTurns  = make(chan struct{}, 2)
)

var (
	realCluster = &lazyCluster{}
	// spareClusters holds those that exclusive tests have given back. An operator takes on every Addon
	// of its cluster, so two tests that run their own cannot share one.
	spareClusters = make(chan *lazyCluster, cap(exclusiveTurns))
	// spareWithOperator holds those that shared tests have given back.
	spareWithOperator = make(chan *lazyCluster, cap(sharedTurns))
)

// takeTurn makes the test parallel, and waits until it may run.
func takeTurn(t *testing.T, turns chan struct{}) {
	t.Helper()
	t.Parallel()
	turns <- struct{}{}
	began := time.Now()
	t.Cleanup(func() {
		<-turns
		t.Logf("%v, not counting the wait for its turn", time.Since(began).Round(100*time.Millisecond))
	})
}

// borrow takes a spare cluster, or a new one if there is none, and gives it back when the test ends.
func borrow(t *testing.T, spares chan *lazyCluster) *lazyCluster {
	t.Helper()
	borrowed := &lazyCluster{}
	select {
	case borrowed = <-spares:
	default:
	}
	t.Cleanup(func() {
		if !t.Failed() {
			spares <- borrowed
		} else if err := borrowed.stop(); err != nil { // It may be in any state, and one failure should not become many.
			t.Error(err)
		}
	})
	return borrowed
}

func ownCluster(t *testing.T, options cluster.Options) *cluster.Cluster {
	t.Helper()
	takeTurn(t, isolatedTurns)
	c, err := cluster.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func stopClusters() error {
	err := realCluster.stop()
	for _, spares := range []chan *lazyCluster{spareClusters, spareWithOperator} {
		for len(spares) > 0 {
			err = errors.Join(err, (<-spares).stop())
		}
	}
	return err
}

// lazyCluster starts nothing until a test needs it. One test has it at a time.
type lazyCluster struct {
	cluster  *cluster.Cluster
	operator *ballast.Operator
	err      error
}

func (l *lazyCluster) start(t *testing.T) *cluster.Cluster {
	t.Helper()
	return l.startWith(t, func(ctx context.Context) (*cluster.Cluster, error) {
		c, err := cluster.Start(ctx, cluster.Options{})
		if err != nil {
			return nil, err
		}
		return c, c.InstallCRD(ctx)
	})
}

func (l *lazyCluster) startWith(t *testing.T, start func(context.Context) (*cluster.Cluster, error)) *cluster.Cluster {
	t.Helper()
	if l.cluster == nil && l.err == nil {
		l.cluster, l.err = start(t.Context())
	}
	if l.err != nil {
		t.Fatal(l.err)
	}
	return l.cluster
}

func (l *lazyCluster) startOperator() (*ballast.Operator, error) {
	if l.operator == nil {
		program, err := ballast.ClockedProgram()
		if err != nil {
			return nil, err
		}
		operator, err := ballast.StartOperator(context.Background(), l.cluster, ballast.Options{Program: program})
		if err != nil {
			return nil, err
		}
		l.operator = operator
	}
	return l.operator, crashOf(l.operator)
}

func (l *lazyCluster) stopOperator() error {
	operator := l.operator
	if operator == nil {
		return nil
	}
	l.operator = nil
	return errors.Join(crashOf(operator), operator.Stop())
}

func (l *lazyCluster) stop() error {
	err := l.stopOperator()
	if l.cluster != nil {
		err = errors.Join(err, l.cluster.Stop())
	}
	return err
}
