package operator

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// gcPercent is below Go's default of 100, so that a large chart's garbage does not double the heap.
	gcPercent = 30
	// heapPadding is allocated and not resident, so it takes no memory. It keeps a small heap from being collected too often.
	heapPadding = 20 << 20
	// The operator counts as idle if it allocates less than idleBytes in an idlePeriod.
	idleBytes  = 4 << 20
	idlePeriod = 5 * time.Second
)

// manageMemory tunes the garbage collector until ctx ends. It also returns garbage to the system after each burst of work,
// which an idle Go program takes minutes to do.
func manageMemory(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
		padding := make([]byte, heapPadding)
		releaseZeros(padding)
		defer runtime.KeepAlive(padding)
	}
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	wasBusy := false
	var last uint64
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(sample)
		busy := sample[0].Value.Uint64()-last > idleBytes
		if wasBusy && !busy {
			runtime.GC() // What a sync.Pool holds survives one collection.
			debug.FreeOSMemory()
		}
		last = sample[0].Value.Uint64()
		wasBusy = busy
	}, idlePeriod)
}
