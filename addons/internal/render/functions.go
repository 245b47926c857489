package render

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/BurntSushi/toml"
	"sigs.k8s.io/yaml"
)

// sprigFunctions is the table that Helm's engine copies its functions from. Helm 3 offers no way to add one.
//
//go:linkname sprigFunctions github.com/Masterminds/sprig/v3.genericMap
var sprigFunctions map[string]any

// Charts that are written for Helm 4 may call the functions that it has added.
func init() {
	maps.Copy(sprigFunctions, map[string]any{
		"mustToYaml":           mustToYAML,
		"mustToToml":           mustToTOML,
		"mustToDuration":       toDuration,
		"durationNanoseconds":  ofDuration(time.Duration.Nanoseconds),
		"durationMicroseconds": ofDuration(time.Duration.Microseconds),
		"durationMilliseconds": ofDuration(time.Duration.Milliseconds),
		"durationSeconds":      ofDuration(time.Duration.Seconds),
		"durationMinutes":      ofDuration(time.Duration.Minutes),
		"durationHours":        ofDuration(time.Duration.Hours),
		"durationDays":         ofDuration(func(d time.Duration) float64 { return d.Hours() / 24 }),
		"durationWeeks":        ofDuration(func(d time.Duration) float64 { return d.Hours() / 24 / 7 }),
		"durationRoundTo":      ofDurations(time.Duration.Round),
		"durationTruncateTo":   ofDurations(time.Duration.Truncate),
	})
}

func mustToYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func mustToTOML(value any) (string, error) {
	text, err := toml.Marshal(value)
	return string(text), err
}

// toDuration reads a duration such as 1h30m, or a number of seconds.
func toDuration(value any) (time.Duration, error) {
	text := strings.TrimSpace(fmt.Sprint(value))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	return time.ParseDuration(text)
}

// ofDuration makes a template function in which a value that is no duration counts as 0, as in Helm.
func ofDuration[T any](convert func(time.Duration) T) func(any) T {
	return func(value any) T {
		d, _ := toDuration(value)
		return convert(d)
	}
}

// ofDurations is ofDuration for two values.
func ofDurations(combine func(d, unit time.Duration) time.Duration) func(any, any) time.Duration {
	return func(value, unit any) time.Duration {
		d, _ := toDuration(value)
		multiple, _ := toDuration(unit)
		return combine(d, multiple)
	}
}
