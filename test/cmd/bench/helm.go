package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

// measureHelm does the fleet's work with the real helm, ten commands at a time.
func measureHelm(ctx context.Context, s settings, found figures) error {
	return withRig(ctx, s, func(r *rig) error {
		floor, err := r.floor(ctx)
		if err != nil {
			return err
		}
		releases, err := r.newFleet(ctx, "helm", s.addons)
		if err != nil {
			return err
		}
		install, err := r.helm(ctx, releases, "install")
		if err != nil {
			return err
		}
		upgrade, err := r.helm(ctx, releases, "upgrade", "--set=message=upgraded")
		if err != nil {
			return err
		}
		size := float64(s.addons)
		found.add(helmInstallRatio, install.elapsed.Seconds()/floor.Seconds())
		found.add(helmUpgradeRatio, upgrade.elapsed.Seconds()/floor.Seconds())
		found.add(helmInstallRequests, float64(len(install.requests))/size)
		found.add(helmUpgradeRequests, float64(len(upgrade.requests))/size)
		found.add(helmInstallCPU, milliseconds(install.cpu)/size)
		return nil
	})
}

// helm gives Helm its best case: the archive's own address, so no index, and no wait for health.
func (r *rig) helm(ctx context.Context, releases fleet.Fleet, verb string, args ...string) (c cost, err error) {
	program, findErr := tools.Find(ctx, "helm")
	user, userErr := r.Admin("helm")
	before, cpuErr := finishedChildrenCPU()
	if err := errors.Join(findErr, userErr, cpuErr); err != nil {
		return cost{}, err
	}
	archive := fmt.Sprintf("%s/%s-%s.tgz", r.chart.Repository, r.chart.Name, r.chart.Version)
	c.requests, err = r.requestsDuring(ctx, "helm-"+verb, user.Name, func() error {
		defer func(began time.Time) { c.elapsed = time.Since(began) }(time.Now())
		return fleet.Each(ctx, releases.Size, func(ctx context.Context, i int) error {
			command := append([]string{verb, releases.Name(i), archive, "--namespace=" + releases.Namespace}, args...)
			_, err := process.Output(r.Command(ctx, user.Kubeconfig, program, command...))
			return err
		})
	})
	after, cpuErr := finishedChildrenCPU()
	c.cpu = after - before
	return c, errors.Join(err, cpuErr)
}

func finishedChildrenCPU() (time.Duration, error) {
	var used syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), err
}
