package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/usage"
)

// copyDelay is how long the copy of history may take to follow an event.
const copyDelay = 5 * time.Second

// cost is what one phase took. Requests and processor time include its aftermath, up to the next rest.
type cost struct {
	elapsed, cpu time.Duration
	requests     audit.Requests
}

func (r *rig) startOperator(ctx context.Context, args ...string) (err error) {
	if r.profileDir != "" {
		args = append(args, "--pprof")
	}
	r.operator, err = ballast.StartOperator(ctx, r.Cluster, ballast.Options{Args: args})
	return err
}

// work does something, and says how long that took.
type work func(context.Context) (time.Duration, error)

// andCopy goes on until the copy of history has followed the work. That adds nothing to its time.
func andCopy(do work) work {
	return func(ctx context.Context) (time.Duration, error) {
		took, err := do(ctx)
		if err != nil {
			return 0, err
		}
		return took, poll.Sleep(ctx, copyDelay)
	}
}

// phase measures the operator while some work is done.
func (r *rig) phase(ctx context.Context, name string, do work) (c cost, err error) {
	before, err := usage.CPU(r.operator.PID())
	if err != nil {
		return cost{}, err
	}
	saveProfiles := r.profile(ctx, name)
	c.requests, err = r.requestsDuring(ctx, name, r.operator.User.Name, func() (err error) {
		c.elapsed, err = do(ctx)
		return err
	})
	after, cpuErr := usage.CPU(r.operator.PID())
	c.cpu = after - before
	return c, errors.Join(err, cpuErr, saveProfiles())
}

// requestsDuring returns a user's requests, less watches and the lease, from now until the cluster rests again.
func (r *rig) requestsDuring(ctx context.Context, name, user string, do func() error) (audit.Requests, error) {
	requests, err := r.Audit.WorkDuring(user, func() error {
		if err := do(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return r.rest(ctx)
	})
	if err == nil && r.listRequests {
		listRequests(name, requests)
	}
	return requests, err
}

func listRequests(phase string, requests audit.Requests) {
	counts := map[string]int{}
	for _, r := range requests {
		kind := fmt.Sprintf("%s %s %d", r.Verb, path.Join(r.Resource, r.Subresource), r.Code)
		if r.Resource == "" {
			kind = fmt.Sprintf("%s %s %d", r.Verb, r.URI, r.Code)
		}
		if r.DryRun {
			kind += " (dry run)"
		}
		counts[kind]++
	}
	fmt.Fprintf(os.Stderr, "  %s: %d requests\n", phase, len(requests))
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(os.Stderr, "  %8d %s\n", counts[kind], kind)
	}
}

// peakMemory returns the most that the operator held while something was done, in MiB.
func (r *rig) peakMemory(do func() error) (float64, error) {
	stop := usage.PeakMemory(r.operator.PID())
	err := do()
	peak, memoryErr := stop()
	return float64(peak) / (1 << 20), errors.Join(err, memoryErr)
}
