package store

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// The history server's paths.
const (
	EventsPath = "/v1/events"
	StatePath  = "/v1/state"
	BackupPath = "/v1/backup"
)

// parameter ties a URL parameter to a field, so that the client and the server share one list.
type parameter struct {
	get func() string
	set func(string) error
}

func (q *Query) parameters() map[string]parameter {
	return map[string]parameter{
		"addon": text(&q.Addon),
		"addons": {
			get: func() string { return strings.Join(q.Addons, ",") },
			set: func(s string) error { q.Addons = strings.Split(s, ","); return nil },
		},
		"since":       instant(&q.Since),
		"until":       instant(&q.Until),
		"group":       text(&q.Object.Group),
		"kind":        text(&q.Object.Kind),
		"namespace":   text(&q.Object.Namespace),
		"name":        text(&q.Object.Name),
		"bookkeeping": field(&q.Bookkeeping, strconv.FormatBool, strconv.ParseBool),
		"limit":       field(&q.Limit, strconv.Itoa, strconv.Atoi),
		"wait":        field(&q.Wait, strconv.FormatBool, strconv.ParseBool),
		"afterLog":    text(&q.After.LogID),
		"afterTime":   instant(&q.After.Time),
		"afterSeq": field(&q.After.Seq, func(n uint64) string { return strconv.FormatUint(n, 10) },
			func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 63) }),
	}
}

func field[T comparable](value *T, format func(T) string, parse func(string) (T, error)) parameter {
	return parameter{
		get: func() string {
			if *value == *new(T) {
				return ""
			}
			return format(*value)
		},
		set: func(s string) (err error) {
			*value, err = parse(s)
			return err
		},
	}
}

func text(value *string) parameter {
	return field(value, func(s string) string { return s }, func(s string) (string, error) { return s, nil })
}

func instant(value *time.Time) parameter { return field(value, formatTime, parseTime) }

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func parseTime(s string) (time.Time, error) { return time.Parse(time.RFC3339Nano, s) }

func encodeQuery(query Query) url.Values {
	values := url.Values{}
	for name, p := range query.parameters() {
		if value := p.get(); value != "" {
			values.Set(name, value)
		}
	}
	for _, kind := range query.Types {
		values.Add("type", string(kind))
	}
	return values
}

// ParseQuery reads a query from a URL's parameters. It refuses one that it does not know: to ignore a filter is to give a wrong answer.
func ParseQuery(values url.Values) (Query, error) {
	var query Query
	for _, kind := range values["type"] {
		query.Types = append(query.Types, Type(kind))
	}
	parameters := query.parameters()
	for name := range values {
		if name == "type" {
			continue
		}
		p, known := parameters[name]
		if !known {
			return Query{}, fmt.Errorf("this operator does not know the parameter %q", name)
		}
		if err := p.set(values.Get(name)); err != nil {
			return Query{}, fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	return query, nil
}
