package main

import (
	"math"
	"slices"
	"time"
)

// figure names one measurement. Times are in milliseconds, and memory in MiB.
type figure int

const (
	floorTime figure = iota
	installTime
	installRatio
	upgradeRatio
	installRequests
	upgradeRequests
	copyRequests
	installCPU
	peakMemory
	idleRequests
	restartWrites
	restartAddonRequests
	statusTime

	largeInstallTime
	largePeakMemory
	repairMedian
	repairP99
	busyRepairP99

	samplesInstall
	samplesUpgrade
	samplesBareInstall
	samplesHooks
	samplesInstallFloor
	samplesBareUpgrade
	samplesUpgradeRequests
	samplesWritten
	helmSamplesUpgradeRequests
	helmSamplesInstall
	helmSamplesUpgrade
	samplesMemory
	samplesFirstRepair

	crdPeakMemory
	indexPeakMemory
	objectsTimeGrowth
	objectsMemoryGrowth
	keysTimeGrowth
	keysMemoryGrowth

	smallGuardedTime
	smallGuardedRequests
	smallGuardedMemory
	largeGuardedTime
	largeGuardedRequests
	largeGuardedMemory

	trialTime
	smallWaveTime
	largeWaveTime

	crowdPeakMemory
	watchPeakMemory

	smallTemplate
	smallLint
	helmSmallTemplate
	largeTemplate
	largeLint
	helmLargeTemplate
	manyTemplate
	manyLint
	helmManyTemplate
	smallPlanDiff
	largePlanDiff

	lastEventsTime
	hourOfEventsTime
	smallLogStart
	largeLogStart

	helmInstallRatio
	helmUpgradeRatio
	helmInstallRequests
	helmUpgradeRequests
	helmInstallCPU
)

// figures holds each run's value of each figure.
type figures map[figure][]float64

func (f figures) add(name figure, value float64) { f[name] = append(f[name], value) }

// median is NaN for a figure that was not measured, and so is all that is computed from it.
func (f figures) median(name figure) float64 { return percentile(f[name], 50) }

// ratio is the median of each run's own ratio of two figures.
func (f figures) ratio(name, to figure) float64 {
	var ratios []float64
	for run := range min(len(f[name]), len(f[to])) {
		ratios = append(ratios, f[name][run]/f[to][run])
	}
	return percentile(ratios, 50)
}

// percentile goes by nearest rank.
func percentile(values []float64, percent int) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// medianTime repeats something quick, and returns its median time in milliseconds.
func medianTime(repeats int, do func() error) (float64, error) {
	var times []float64
	for range repeats {
		began := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times = append(times, milliseconds(time.Since(began)))
	}
	return percentile(times, 50), nil
}
