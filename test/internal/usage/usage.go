// Package usage measures the processor time and memory of a process and its children. It needs Linux's /proc.
package usage

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

const (
	samplePeriod = 50 * time.Millisecond
	// tick is the unit of /proc's times, on every architecture that Go supports.
	tick = 10 * time.Millisecond
)

// CPU returns the user and system time that a process and its children have used, those that have ended too.
func CPU(pid int) (time.Duration, error) {
	members, err := newFamily(pid).members()
	var total time.Duration
	for _, member := range members {
		if stat, err := member.Stat(); err == nil {
			total += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		}
	}
	return total, err
}

// PeakMemory samples the proportional set size of a process and its children until stop is called,
// which returns the highest sum, in bytes.
func PeakMemory(pid int) (stop func() (uint64, error)) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	var peak uint64
	var err error
	go func() {
		defer close(stopped)
		for family := newFamily(pid); err == nil; {
			var now uint64
			now, err = family.memory()
			peak = max(peak, now)
			select {
			case <-stopping:
				return
			case <-time.After(samplePeriod):
			}
		}
	}()
	return func() (uint64, error) {
		close(stopping)
		<-stopped
		return peak, err
	}
}

// family finds a process's children. It reads each process's parent only once, to stay out of what it measures.
type family struct {
	head    int
	parents map[int]int
}

func newFamily(pid int) family { return family{head: pid, parents: map[int]int{}} }

func (f family) members() ([]procfs.Proc, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var members []procfs.Proc
	for _, process := range all {
		if _, known := f.parents[process.PID]; !known {
			if stat, err := process.Stat(); err == nil {
				f.parents[process.PID] = stat.PPID
			}
		}
		if process.PID == f.head || f.parents[process.PID] == f.head {
			members = append(members, process)
		}
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("process %d is gone", f.head)
	}
	return members, nil
}

func (f family) memory() (uint64, error) {
	members, err := f.members()
	var total uint64
	for _, member := range members {
		rollup, readErr := member.ProcSMapsRollup()
		if member.PID == f.head { // A child may end at any moment.
			err = errors.Join(err, readErr)
		}
		total += rollup.Pss
	}
	return total, err
}
