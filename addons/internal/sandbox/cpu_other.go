//go:build !unix

package sandbox

import "time"

var started = time.Now()

// cpuTime makes do with the clock where there is no getrusage.
func cpuTime() time.Duration { return time.Since(started) }
