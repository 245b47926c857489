package historycopy

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"ballast.sh/ballast/store/eventlog"
)

// largestSegmentBytes is at least what one object takes. A copy with more room than that has not been trimmed.
const largestSegmentBytes = 1 << 20

// watchDeletions calls deleted with the name of each object that goes, until ctx ends. known has those that were listed before.
func (o Objects) watchDeletions(ctx context.Context, known []stored, deleted func(name string)) {
	// Objects.REST has been made from these settings already.
	resource := schema.GroupVersionResource{Group: "ballast.sh", Version: "v1", Resource: "addonhistories"}
	client := metadata.NewForConfigOrDie(o.Config).Resource(resource).Namespace(o.Namespace)
	objects, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &metav1.PartialObjectMetadata{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return client.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return client.Watch(ctx, options)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{DeleteFunc: func(object any) {
			name, _ := cache.DeletionHandlingObjectToName(object) // It has metadata, or stands for an object that had.
			deleted(name.Name)
		}},
	})
	// The informer takes these for its own, so it also reports one that goes before its first list.
	for _, s := range known {
		_ = objects.Add(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: s.name}})
	}
	informer.RunWithContext(logr.NewContext(ctx, logr.Discard())) // The election reports an API server that is away.
}

// nextMissing returns, from the log, the first segment that is missing before the copy's last, and its place among the others.
// The segment is zero if there is none that the log can supply.
func (w *writer) nextMissing(ctx context.Context) (segment eventlog.Segment, place int, err error) {
	for i, next := range w.segments {
		var number int64 = 1
		if i > 0 {
			number = w.segments[i-1].Number + 1
		}
		after := w.lastOf(w.segments[:i])
		if number >= next.Number || next.After.LogID == "" || next.After == after {
			continue
		}
		if after.LogID == "" && w.maxBytes-totalBytes(w.segments) < largestSegmentBytes {
			continue // The oldest segments have made room for newer ones.
		}
		segment, _, err = w.log.Export(ctx, eventlog.ExportOptions{After: after, Limit: int(w.maxBytes / eventBytes), Through: next.After})
		if err != nil || segment.Events > 0 {
			segment.Number = number
			return segment, i, err
		}
	}
	return eventlog.Segment{}, 0, nil
}

// fillHoles writes the missing segments again, under the numbers that they have left free.
func (w *writer) fillHoles(ctx context.Context, objects Objects) error {
	for {
		segment, place, err := w.nextMissing(ctx)
		if err != nil || segment.Events == 0 {
			return err
		}
		written, err := objects.put(ctx, segment, "")
		if err != nil {
			return err
		}
		w.segments = slices.Insert(w.segments, place, written)
		w.lostSegments = true
	}
}
