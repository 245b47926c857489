// Package parallel does the same work for each of several items at once. Errors are part of the results, so no item is ever left out.
package parallel

import "golang.org/x/sync/errgroup"

// The limits on how many items are worked on at once.
const (
	// Few is for work that takes much memory, or asks much of one server.
	Few = 8
	// All is for work that mostly waits, so that one slow item holds up no other.
	All = -1
)

// Each calls do for each item, and returns once all the calls have.
func Each[T any](limit int, items []T, do func(T)) {
	Map(limit, items, func(item T) struct{} {
		do(item)
		return struct{}{}
	})
}

// Map returns the result of work for each item, in the items' order.
func Map[In, Out any](limit int, items []In, work func(In) Out) []Out {
	results := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // None of them returns an error.
	return results
}
