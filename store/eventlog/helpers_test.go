package eventlog

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"ballast.sh/ballast/store"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/store/progress"
)

var (
	epoch      = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	deployment = store.Object{Group: "apps", Kind: "Deployment", Namespace: "kube-system", Name: "coredns"}
	configMap  = store.Object{Kind: "ConfigMap", Namespace: "kube-system", Name: "corefile"}
)

// fixture is a folder and a clock that outlast the logs opened on them.
type fixture struct {
	testing.TB
	Options
	elapsed atomic.Int64
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{TB: t}
	f.Options = Options{Dir: t.TempDir(), Now: func() time.Time { return epoch.Add(time.Duration(f.elapsed.Load())) }}
	return f
}

func (f *fixture) advance(d time.Duration) time.Time {
	f.elapsed.Add(int64(d))
	return f.Now()
}

func (f *fixture) path() string { return filepath.Join(f.Dir, fileName) }

func (f *fixture) open() *Log {
	l := Open(f.Options)
	f.Cleanup(func() { _ = l.Close() })
	return l
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// fill appends events a second apart, for addons a0, a1 and so on in turn.
func (f *fixture) fill(l *Log, events, addons int) {
	f.Helper()
	for i := range events {
		f.advance(time.Second)
		l.Append(repair(fmt.Sprint("a", i%addons), i))
		if i%2000 == 1999 || i == events-1 {
			f.sync(l)
		}
	}
}

// sync also waits out a degraded spell, which a loaded machine can cause.
func (f *fixture) sync(l *Log) {
	f.Helper()
	f.eventually("the log syncs", func() bool { return l.Sync(f.Context()) == nil })
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited in vain until %s", what)
		}
	}
}

func (f *fixture) events(r store.Reader, query store.Query) []store.Event {
	f.Helper()
	page, err := store.ReadAll(f.Context(), r, query)
	f.must(err)
	return page.Items
}

func (f *fixture) gaps(r store.Reader) []store.Event {
	f.Helper()
	return f.events(r, store.Query{Types: []store.Type{store.Gap}})
}

func (f *fixture) at(r store.Reader, t time.Time) store.Moment {
	f.Helper()
	moment, err := r.At(f.Context(), t)
	f.must(err)
	return moment
}

func (f *fixture) read(path string) []byte {
	f.Helper()
	data, err := os.ReadFile(path)
	f.must(err)
	return data
}

func (f *fixture) setAside() []string {
	names, _ := filepath.Glob(f.path() + ".damaged-*")
	return names
}

// reopen closes a log, and checks that the file is whole and leads to the same state.
func (f *fixture) reopen(l *Log) *Log {
	f.Helper()
	f.must(l.Close())
	_, err := Verify(f.Context(), f.path())
	f.must(err)
	next := f.open()
	equal(f, "the state after a restart", states(l), states(next))
	return next
}

func states(l *Log) map[string]store.State {
	all := map[string]store.State{}
	for _, name := range l.Addons() {
		all[name] = l.State(name)
	}
	return all
}

func repair(addon string, n int) store.Event {
	return store.Event{
		Addon: addon, Type: store.Repaired, Revision: int64(n), Object: deployment, Message: fmt.Sprintf("Repair number %d.", n),
		Changes: []store.Change{{Path: ".spec.replicas", From: json.RawMessage("5"), To: json.RawMessage("2"), Manager: "kubectl"}},
		Memo:    store.Memo{Rollout: progress.Stored{Event: progress.Started{Revision: int64(n)}}},
	}
}

func revisions(events []store.Event) []int64 {
	var numbers []int64
	for _, e := range events {
		if e.Addon != "" {
			numbers = append(numbers, e.Revision)
		}
	}
	return numbers
}

func equal[T any](t interface {
	Helper()
	Fatalf(string, ...any)
}, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
