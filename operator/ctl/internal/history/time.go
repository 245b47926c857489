package history

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	errTime = errors.New("give a time such as 2026-03-01T14:30:00Z, \"2026-03-01 14:30\" or 14:30, or an age such as 90m or 2d")

	dateLayouts = []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	}
	days = regexp.MustCompile(`^(\d{1,4})d(.*)$`)
)

// Time is the value of a flag that takes a time. It is zero until the flag is given.
type Time struct{ time.Time }

// Type names the flag's value in help.
func (*Time) Type() string { return "time" }

func (t *Time) String() string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

// Set parses a time, or an age.
func (t *Time) Set(text string) (err error) {
	t.Time, err = parseTime(text, time.Now())
	return err
}

// OrNow returns the end of a range that may have none.
func OrNow(until time.Time) time.Time {
	if now := time.Now(); until.IsZero() || until.After(now) {
		return now
	}
	return until
}

// parseTime reads a time without a zone in now's, which is how history prints it.
func parseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "now" {
		return now, nil
	}
	if age, ok := parseAge(strings.TrimSpace(strings.TrimSuffix(text, "ago"))); ok {
		return now.Add(-age), nil
	}
	for _, layout := range dateLayouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return mostRecent(clock, now), nil
		}
	}
	return time.Time{}, errTime
}

func parseAge(text string) (age time.Duration, ok bool) {
	if match := days.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[1])
		age = time.Duration(count) * 24 * time.Hour
		text = "0s" + match[2]
	}
	rest, err := time.ParseDuration(text)
	return age + rest, err == nil && rest >= 0
}

// mostRecent returns the latest past time with this time of day: today, or else yesterday.
func mostRecent(clock, now time.Time) time.Time {
	t := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
	if t.After(now) {
		return t.AddDate(0, 0, -1)
	}
	return t
}
