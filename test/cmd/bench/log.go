package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"time"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

const (
	logAddons = 100
	// eventPeriod gives each addon 360 events an hour.
	eventPeriod = 100 * time.Millisecond
	// minEvents gives each addon a hundred.
	minEvents = 100 * logAddons
	// smallLogFactor is how many times smaller the log is whose start-up is compared.
	smallLogFactor = 100
)

// benchLog is an event log on a clock of its own.
type benchLog struct {
	dir   string
	began time.Time
	ticks atomic.Int64
}

func measureLog(ctx context.Context, s settings, found figures) error {
	err := withLog(ctx, s.events/smallLogFactor, func(l *benchLog) error { return l.measureStart(smallLogStart, found) })
	if err != nil {
		return err
	}
	return withLog(ctx, s.events, func(l *benchLog) error {
		return errors.Join(l.measureStart(largeLogStart, found), l.measureQueries(ctx, found))
	})
}

func withLog(ctx context.Context, events int, run func(*benchLog) error) error {
	dir, err := os.MkdirTemp("", "ballast-bench-log-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l := &benchLog{dir: dir, began: time.Now()}
	if err := l.fill(ctx, events); err != nil {
		return fmt.Errorf("fill a log: %w", err)
	}
	return run(l)
}

func (l *benchLog) now() time.Time { return l.began.Add(time.Duration(l.ticks.Load()) * eventPeriod) }

// open lifts the limit on size, so that no event is folded away.
func (l *benchLog) open() *eventlog.Log {
	log := eventlog.Open(eventlog.Options{Dir: l.dir, Now: l.now, MaxBytes: 1 << 40})
	log.BeginAfter(0, time.Time{})
	return log
}

func (l *benchLog) fill(ctx context.Context, events int) (err error) {
	log := l.open()
	for i := 0; i < events && err == nil; i++ {
		l.ticks.Add(1)
		log.Append(upgradeEvent(i))
		if i%1000 == 0 {
			err = log.Sync(ctx)
		}
	}
	return errors.Join(err, log.Close())
}

func upgradeEvent(i int) store.Event {
	addon := fmt.Sprintf("addon-%04d", i%logAddons)
	object := store.Object{Kind: "ConfigMap", Namespace: "kube-system", Name: addon}
	return store.Event{
		Addon: addon, Type: store.Applied, Revision: int64(i/logAddons + 1), Object: object,
		Message: "Updated ConfigMap kube-system/" + addon + ".", Cause: "the values changed",
		Changes: []store.Change{{Path: ".data.message", From: json.RawMessage(`"before"`), To: json.RawMessage(`"after"`)}},
		Memo:    store.Memo{Record: &store.Record{Object: object, UID: addon, Sent: rand.Text(), Seen: rand.Text()}},
	}
}

// measureStart times what the operator waits for before it can decide anything: the check of the file, and the replay.
func (l *benchLog) measureStart(name figure, found figures) error {
	var times []float64
	for range 3 {
		began := time.Now()
		log := l.open()
		addons := len(log.Addons())
		times = append(times, milliseconds(time.Since(began)))
		problem := log.Health().Problem
		if err := log.Close(); err != nil {
			return err
		}
		if addons != logAddons || problem != "" {
			return fmt.Errorf("the log came back with %d of %d addons. %s", addons, logAddons, problem)
		}
	}
	found.add(name, percentile(times, 50))
	return nil
}

// measureQueries goes through the history server, and asks about another addon each time.
func (l *benchLog) measureQueries(ctx context.Context, found figures) error {
	log, token := l.open(), rand.Text()
	defer log.Close()
	server := httptest.NewServer(eventlog.Handler(func() *eventlog.Log { return log }, func() string { return token }))
	defer server.Close()

	middle := l.began.Add(l.now().Sub(l.began) / 2)
	for name, query := range map[figure]store.Query{
		lastEventsTime:   {Limit: 100},
		hourOfEventsTime: {Since: middle.Add(-time.Hour / 2), Until: middle.Add(time.Hour / 2)},
	} {
		asked := 0
		took, err := medianTime(21, func() error {
			asked++
			query.Addon = upgradeEvent(asked).Addon
			page, err := store.ReadAll(ctx, store.Client{URL: server.URL, Token: token}, query)
			if err == nil && len(page.Items) < 100 {
				return fmt.Errorf("the query %+v found only %d events", query, len(page.Items))
			}
			return err
		})
		if err != nil {
			return err
		}
		found.add(name, took)
	}
	return nil
}
