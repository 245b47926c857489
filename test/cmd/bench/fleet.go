package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/poll"
)

// lifetime is a fleet's install and upgrade, by a new operator.
type lifetime struct {
	fleet.Fleet
	install, upgrade cost
	peakMemory       float64
}

func (r *rig) installAndUpgrade(ctx context.Context, name string, size int) (l lifetime, err error) {
	if err := r.startOperator(ctx); err != nil {
		return l, err
	}
	if l.Fleet, err = r.newFleet(ctx, name, size); err != nil {
		return l, err
	}
	l.peakMemory, err = r.peakMemory(func() (err error) {
		if l.install, err = r.phase(ctx, name+"-install", andCopy(l.Install)); err == nil {
			l.upgrade, err = r.phase(ctx, name+"-upgrade", l.Upgrade)
		}
		for revision := 3; revision <= r.revisions && err == nil; revision++ {
			_, err = l.UpgradeTo(ctx, int64(revision))
		}
		return errors.Join(err, poll.Sleep(ctx, copyDelay))
	})
	return l, err
}

func measureFleet(ctx context.Context, s settings, found figures) error {
	return withRig(ctx, s, func(r *rig) error {
		floor, err := r.floor(ctx)
		if err != nil {
			return err
		}
		l, err := r.installAndUpgrade(ctx, "fleet", s.addons)
		if err != nil {
			return err
		}
		size := float64(s.addons)
		found.add(floorTime, milliseconds(floor))
		found.add(installTime, milliseconds(l.install.elapsed))
		found.add(installRatio, l.install.elapsed.Seconds()/floor.Seconds())
		found.add(upgradeRatio, l.upgrade.elapsed.Seconds()/floor.Seconds())
		found.add(installRequests, float64(len(l.install.requests.Managing()))/size)
		found.add(upgradeRequests, float64(len(l.upgrade.requests.Managing()))/size)
		found.add(copyRequests, float64(len(l.install.requests.Copying())))
		found.add(installCPU, milliseconds(l.install.cpu)/size)
		found.add(peakMemory, l.peakMemory)
		if s.short {
			return nil
		}
		return errors.Join(r.measureIdle(ctx, found), r.measureStatus(ctx, l.Fleet, found), r.measureRestart(ctx, l.Fleet, found))
	})
}

func (r *rig) measureIdle(ctx context.Context, found figures) error {
	requests, err := r.requestsDuring(ctx, "idle", r.operator.User.Name, func() error { return poll.Sleep(ctx, r.idle) })
	if err == nil {
		found.add(idleRequests, float64(len(requests)))
	}
	return err
}

func (r *rig) measureStatus(ctx context.Context, f fleet.Fleet, found figures) error {
	took, err := medianTime(21, func() error { return r.wantOutput(ctx, r.Kubeconfig, f.Name(f.Size-1), "status") })
	if err == nil {
		found.add(statusTime, took)
	}
	return err
}

func (r *rig) measureRestart(ctx context.Context, f fleet.Fleet, found figures) error {
	requests, err := r.requestsDuring(ctx, "restart", r.operator.User.Name, func() error {
		if err := r.operator.Restart(ctx); err != nil {
			return err
		}
		return poll.Sleep(ctx, 5*time.Second)
	})
	if err != nil {
		return err
	}
	// Its silence counts only if the restarted operator is at work.
	if _, err := r.repairTime(ctx, f, f.Size-1); err != nil {
		return fmt.Errorf("after the restart: %w", err)
	}
	found.add(restartWrites, float64(len(requests.Writes())))
	found.add(restartAddonRequests, float64(len(requests.Mentioning(f.Namespace+"-"))))
	return nil
}
