// Package replicas watches a workload's spec.replicas, and tells who moved it.
package replicas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/test/internal/poll"
)

// untracked stands for the manager of a write to the scale subresource while nobody owned the field.
// The API server records none for such a write, and does for every other.
const untracked = "(scale subresource)"

// Move is one change of the count.
type Move struct {
	From, To int64
	// Manager owns the field after the move. It is empty if the field was dropped and fell to its default.
	Manager string
}

// Moves is in the order in which they were made.
type Moves []Move

// Dips keeps the falls that none of these field managers made. If there are any, untracked moves count as theirs.
func (moves Moves) Dips(autoscalers ...string) Moves {
	if len(autoscalers) > 0 {
		autoscalers = append(slices.Clip(autoscalers), untracked)
	}
	var dips Moves
	for _, move := range moves {
		if move.To < move.From && !slices.Contains(autoscalers, move.Manager) {
			dips = append(dips, move)
		}
	}
	return dips
}

// Watch follows one workload, which need not exist yet. It rides through outages of the API server.
type Watch struct {
	client dynamic.ResourceInterface
	name   string

	mu    sync.Mutex
	last  *unstructured.Unstructured
	moves Moves
}

// Start watches until the context ends. No move after it returns is missed.
func Start(ctx context.Context, client dynamic.ResourceInterface, name string) (*Watch, error) {
	w := &Watch{client: client, name: name}
	version, err := w.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("watch the replicas of %s: %w", name, err)
	}
	go w.follow(ctx, version)
	return w, nil
}

// Moves catches up with the API server, and returns every move so far.
// A watch that never saw the workload proves nothing, so that is an error.
func (w *Watch) Moves(ctx context.Context) (Moves, error) {
	live, err := w.client.Get(ctx, w.name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	gone := err != nil
	var moves Moves
	err = poll.Until(ctx, time.Minute, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.last == nil {
			return errors.New("the watch saw nothing of " + w.name)
		}
		if !gone && (w.last.GetUID() != live.GetUID() || w.last.GetGeneration() < live.GetGeneration()) {
			return errors.New("the watch is behind on " + w.name)
		}
		moves = slices.Clone(w.moves)
		return nil
	})
	return moves, err
}

// follow retries quickly. An informer would back off after an outage, and miss the moves that come right after it.
func (w *Watch) follow(ctx context.Context, version string) {
	for ctx.Err() == nil {
		if version == "" {
			version, _ = w.list(ctx) // On an error, the next round lists again.
		}
		if version != "" {
			version = w.stream(ctx, version)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (w *Watch) list(ctx context.Context) (version string, err error) {
	list, err := w.client.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + w.name})
	if err != nil {
		return "", err
	}
	for i := range list.Items {
		w.observe(&list.Items[i])
	}
	return list.GetResourceVersion(), nil
}

// stream returns the resourceVersion to go on from, or "" if the server no longer has it.
func (w *Watch) stream(ctx context.Context, version string) string {
	events, err := w.client.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + w.name, ResourceVersion: version})
	if apierrors.IsResourceExpired(err) {
		return ""
	}
	if err != nil {
		return version
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return ""
		}
		workload := event.Object.(*unstructured.Unstructured)
		w.observe(workload)
		version = workload.GetResourceVersion()
	}
	return version
}

func (w *Watch) observe(workload *unstructured.Unstructured) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.last != nil && count(w.last) != count(workload) {
		move := Move{From: count(w.last), To: count(workload), Manager: owners(workload)}
		if move.Manager == "" && owners(w.last) == "" && w.last.GetUID() == workload.GetUID() {
			move.Manager = untracked
		}
		w.moves = append(w.moves, move)
	}
	w.last = workload
}

func count(workload *unstructured.Unstructured) int64 {
	n, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	return n
}

func owners(workload *unstructured.Unstructured) string {
	var managers []string
	for _, entry := range workload.GetManagedFields() {
		var fields struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		}
		raw, err := json.Marshal(entry.FieldsV1)
		if err == nil && json.Unmarshal(raw, &fields) == nil && fields.Spec.Replicas != nil {
			managers = append(managers, entry.Manager)
		}
	}
	return strings.Join(managers, ",")
}
