package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"ballast.sh/ballast/test/internal/fetch"
)

// profile records the operator until save is called. A CPU profile's length must be given
// beforehand, so a phase is cut into slices, which go tool pprof adds up.
func (r *rig) profile(ctx context.Context, phase string) (save func() error) {
	if r.profileDir == "" {
		return func() error { return nil }
	}
	var over atomic.Bool
	ended := make(chan error)
	go func() {
		err := os.MkdirAll(r.profileDir, 0o755)
		for slice := 1; err == nil && !over.Load(); slice++ {
			err = r.saveProfile(ctx, "profile?seconds=3", fmt.Sprintf("%s-cpu-%d.pprof", phase, slice))
		}
		ended <- err
	}()
	return func() error {
		over.Store(true)
		return errors.Join(<-ended, r.saveProfile(ctx, "heap", phase+"-heap.pprof"))
	}
}

func (r *rig) saveProfile(ctx context.Context, endpoint, file string) error {
	data, err := fetch.Get(ctx, "http://"+r.operator.MetricsAddr+"/debug/pprof/"+endpoint)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.profileDir, file), data, 0o644)
}
