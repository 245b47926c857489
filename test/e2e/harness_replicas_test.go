package e2e

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/test/internal/replicas"
)

// scale writes to the scale subresource, as autoscalers and kubectl scale do.
func (o *testObject) scale(manager string, replicas int) {
	o.h.t.Helper()
	o.h.check(o.scaleWith(o.client(), manager, replicas))
}

func (o *testObject) scaleWith(resource dynamic.ResourceInterface, manager string, replicas int) error {
	_, err := resource.Patch(o.h.ctx, o.name, types.MergePatchType,
		fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas), metav1.PatchOptions{FieldManager: manager}, "scale")
	return err
}

// keepScaling plays an autoscaler that never rests, on a workload that need not exist yet. It starts at 2,
// and next gives each count from the one before. Stopping it returns the last count that it set.
func (o *testObject) keepScaling(manager string, period time.Duration, next func(count int) int) (stop func() int) {
	o.h.t.Helper()
	ctx, cancel := context.WithCancel(o.h.ctx)
	resource, count, last := o.client(), 2, 0
	var running sync.WaitGroup
	running.Go(func() {
		wait.Until(func() {
			if o.scaleWith(resource, manager, count) == nil {
				last, count = count, next(count)
			}
		}, period, ctx.Done())
	})
	return func() int {
		cancel()
		running.Wait()
		return last
	}
}

// replicaWatch records each change of a workload's spec.replicas.
type replicaWatch struct {
	object *testObject
	watch  *replicas.Watch
}

// watchReplicas starts recording. The workload need not exist yet.
func (o *testObject) watchReplicas() *replicaWatch {
	o.h.t.Helper()
	watch, err := replicas.Start(o.h.ctx, o.client(), o.name)
	o.h.check(err)
	return &replicaWatch{object: o, watch: watch}
}

// moves returns every change so far. It fails the test if the watch never saw the workload.
func (w *replicaWatch) moves() replicas.Moves {
	h := w.object.h
	h.t.Helper()
	moves, err := w.watch.Moves(h.ctx)
	h.check(err)
	return moves
}

// wantNoDips fails the test if the count has fallen, other than by one of these field managers.
func (w *replicaWatch) wantNoDips(autoscalers ...string) {
	h := w.object.h
	h.t.Helper()
	moves := w.moves()
	if dips := moves.Dips(autoscalers...); len(dips) > 0 {
		h.fail("%v dipped %d times: %+v\nall its moves: %+v", w.object, len(dips), dips, moves)
	}
}
