// Package probe checks a log file in a child process, because bbolt can loop or fault on a damaged one. The child is the same binary:
// this package's init runs the check and exits before main.
package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

const (
	pathVariable  = "BALLAST_CHECK_LOG"
	wholeVariable = "BALLAST_CHECK_LOG_WHOLE_BYTES"

	// crashed is the Go runtime's exit code for a panic or a fatal error.
	crashed = 2
	unknown = 1

	maxStackBytes = 8 << 20
	maxHeapBytes  = 128 << 20
)

// exitErrors are the child's other exit codes.
var exitErrors = map[int]error{10: journal.ErrDamaged, 11: journal.ErrNewer, 12: journal.ErrLocked}

func init() {
	if path := os.Getenv(pathVariable); path != "" {
		// os.Exit would wait a second under the race detector.
		syscall.Exit(child(path))
	}
}

func child(path string) int {
	debug.SetMaxStack(maxStackBytes)
	go watchHeap()
	wholeBytes, _ := strconv.ParseInt(os.Getenv(wholeVariable), 10, 64)
	err := journal.Check(path, wholeBytes)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, err)
	for code, exitErr := range exitErrors {
		if errors.Is(err, exitErr) {
			return code
		}
	}
	return unknown
}

// watchHeap kills the child if the heap grows too large, as it does when the file's pages form a cycle.
func watchHeap() {
	var stats runtime.MemStats
	for range time.Tick(50 * time.Millisecond) {
		runtime.ReadMemStats(&stats)
		if stats.HeapAlloc > maxHeapBytes {
			panic("its pages refer to each other in a cycle")
		}
	}
}

// Check runs journal.Check in a child. A child that could not start, or was killed, proves nothing
// about the file, so that error is none of the journal's.
func Check(ctx context.Context, path string, wholeBytes int64) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("finding the program that checks the log: %w", err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), "GOTRACEBACK=none", pathVariable+"="+path, fmt.Sprint(wholeVariable, "=", wholeBytes))
	cmd.Stderr = &stderr
	err = cmd.Run()
	if err == nil {
		return nil
	}
	said, _, _ := strings.Cut(stderr.String(), "\n")
	switch code := cmd.ProcessState.ExitCode(); {
	case exitErrors[code] != nil:
		return fmt.Errorf("%w%s", exitErrors[code], strings.TrimPrefix(said, exitErrors[code].Error()))
	case code == crashed && !outOfThreads(stderr.String()):
		return fmt.Errorf("%w: reading it ended in %.200q", journal.ErrDamaged, said)
	case code == unknown && said != "":
		return errors.New(said)
	}
	return fmt.Errorf("checking the log in a child process: %w", err)
}

// outOfThreads reports whether the child died because it could not start a thread, which says nothing about the file.
func outOfThreads(stderr string) bool {
	return strings.Contains(stderr, "failed to create new OS thread") || strings.Contains(stderr, "pthread_create failed")
}
