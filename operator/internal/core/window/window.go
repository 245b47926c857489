// Package window says when a new revision may start: inside spec.windows, and outside a freeze.
package window

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The operator's image has no zone files.

	"github.com/robfig/cron/v3"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/suspension"
)

// Windows are the times at which a revision may start. With none, that is always.
type Windows []window

type window struct {
	schedule cron.Schedule
	duration time.Duration
	zone     *time.Location
}

// Parse checks spec.windows.
func Parse(specs []v1.Window) (Windows, error) {
	var all Windows
	for i, spec := range specs {
		w, err := parse(spec)
		if err != nil {
			return nil, fmt.Errorf("spec.windows[%d]: %w", i, err)
		}
		all = append(all, w)
	}
	return all, nil
}

func parse(spec v1.Window) (w window, err error) {
	w.duration = spec.Duration.Duration
	if w.duration < time.Minute {
		return w, errors.New("the duration must be at least 1m")
	}
	w.zone, err = time.LoadLocation(spec.TimeZone)
	if err != nil || w.zone == time.Local {
		return w, fmt.Errorf("the timeZone %q is unknown; give a name such as Europe/Berlin", spec.TimeZone)
	}
	if strings.Contains(spec.Schedule, "=") {
		return w, errors.New("give the zone as timeZone, and not in the schedule")
	}
	if w.schedule, err = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(spec.Schedule); err != nil {
		return w, fmt.Errorf("the schedule %q should be like \"0 2 * * 1-4\": %w", spec.Schedule, err)
	}
	if w.schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return w, fmt.Errorf("the schedule %q never comes", spec.Schedule)
	}
	return w, nil
}

// Opening returns the first moment, from a time on, at which a window is open.
func (all Windows) Opening(from time.Time) time.Time {
	first := from
	for i, w := range all {
		if at := w.opening(from); i == 0 || at.Before(first) {
			first = at
		}
	}
	return first
}

// opening runs the schedule on wall-clock times, written as UTC. Given the zone itself, cron would skip
// a start on the night when the clocks go forward, and have it twice when they go back.
func (w window) opening(from time.Time) time.Time {
	const largestShift = 3 * time.Hour
	wall := w.wallClock(from.Add(-w.duration)).Add(-largestShift)
	for {
		wall = w.schedule.Next(wall)
		switch start := w.instant(wall); {
		case start.After(from) || wall.IsZero():
			return start
		case start.Add(w.duration).After(from):
			return from
		}
	}
}

func (w window) offset(t time.Time) time.Duration {
	_, seconds := t.In(w.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (w window) wallClock(t time.Time) time.Time { return t.UTC().Add(w.offset(t)) }

// instant returns when the clocks first show a time, or else when they jump over it.
func (w window) instant(wall time.Time) time.Time {
	const day = 24 * time.Hour
	byOldOffset := wall.Add(-w.offset(wall.Add(-day)))
	byNewOffset := wall.Add(-w.offset(wall.Add(day)))
	for _, t := range []time.Time{byOldOffset, byNewOffset} {
		if w.wallClock(t).Equal(wall) {
			return t
		}
	}
	jump, _ := byOldOffset.In(w.zone).ZoneBounds()
	return jump.UTC()
}

// Freeze returns the value of the annotation that freezes an Addon now, if any, and when the freeze ends. A value that makes no sense
// freezes it, and ValidateFreeze reports that.
func Freeze(addon *v1.Addon, now time.Time) (value string, until time.Time) {
	value = addon.Annotations[v1.FreezeAnnotation]
	if frozen, err := strconv.ParseBool(value); err == nil && !frozen {
		return "", time.Time{}
	}
	until, err := suspension.ParseEnd(value)
	if err == nil && !now.Before(until) {
		return "", time.Time{}
	}
	return value, until
}

// ValidateFreeze returns the fault in an Addon's freeze annotation, if it has one.
func ValidateFreeze(addon *v1.Addon) error {
	value := addon.Annotations[v1.FreezeAnnotation]
	_, notSwitch := strconv.ParseBool(value)
	_, notTime := suspension.ParseEnd(value)
	if value == "" || notSwitch == nil || notTime == nil {
		return nil
	}
	return fmt.Errorf("%s must be true, false, %s, not %q; addonctl unfreeze removes it", v1.FreezeAnnotation, suspension.EndFormats, value)
}
