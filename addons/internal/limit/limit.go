// Package limit holds every bound on what one addon may cost. docs/charts.md lists them for users.
package limit

import (
	"fmt"
	"io"
	"time"

	"ballast.sh/ballast/addons/internal/fault"
)

// Size is a number of bytes that prints in MiB.
type Size int64

// MiB is the unit of every size limit.
const MiB Size = 1 << 20

// The limits.
const (
	Archive     = 20 * MiB
	Unpacked    = 100 * MiB // Helm's own
	File        = 5 * MiB   // Helm's own
	Index       = 64 * MiB
	Values      = 4 * MiB
	Rendered    = 32 * MiB
	Memory      = 512 * MiB
	ValuesDepth = 64
	Objects     = 5000
	Lookups     = 1000
	RenderTime  = 20 * time.Second // of CPU, so that a busy node fails no render
	FetchTime   = 2 * time.Minute

	// IrregularIndex bounds an index in YAML that has to be parsed all at once.
	IrregularIndex = 8 * MiB
)

func (s Size) String() string { return fmt.Sprintf("%d MiB", s/MiB) }

// Exceeded reports that what is over its limit.
func Exceeded[T Size | int | time.Duration](what string, limit T) *fault.Error {
	return fault.New(fault.LimitExceeded, "%s is over the limit of %v", what, limit)
}

// Check fails if size bytes are too many for what.
func (s Size) Check(what string, size int) error {
	if Size(size) > s {
		return Exceeded(what, s)
	}
	return nil
}

// ReadAll reads r to its end, or fails as soon as it has given too much.
func (s Size) ReadAll(what string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(s)+1))
	if err != nil {
		return nil, err
	}
	if err := s.Check(what, len(data)); err != nil {
		return nil, err
	}
	return data, nil
}
