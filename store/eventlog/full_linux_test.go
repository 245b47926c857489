package eventlog

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

// alone runs a test in a process of its own, because a limit on file sizes holds for a whole process.
// It reports whether this is that process.
func alone(t *testing.T) bool {
	if os.Getenv("STORE_TEST_ALONE") != "" {
		return true
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "STORE_TEST_ALONE=1")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// fillDisk makes every write to a file fail, as on a full disk, until it is freed.
func (f *fixture) fillDisk() (free func()) {
	var limit syscall.Rlimit
	f.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: limit.Max}))
	return func() { f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }
}

func TestAFullDiskLosesNothingAndRecoversByItself(t *testing.T) {
	if !alone(t) {
		return
	}
	f := newFixture(t)
	l := f.open()
	f.fill(l, 2, 1)
	free := f.fillDisk()
	during := f.advance(time.Minute)
	l.Append(repair("a0", 2))
	if err := l.Sync(t.Context()); err == nil || l.Health().Problem == "" {
		t.Errorf("Sync = %v and Health = %+v on a full disk", err, l.Health())
	}
	equal(t, "the newest events, from the file and from memory", []int64{1, 2}, revisions(f.events(l, store.Query{Limit: 2})))

	f.advance(time.Minute)
	free()
	f.eventually("the log is well", func() bool { return l.Health().Problem == "" })
	l = f.reopen(l)
	equal(t, "the events", []int64{0, 1, 2}, revisions(f.events(l, store.Query{})))
	equal(t, "the Gaps: the new log's, and the outage's", 2, len(f.gaps(l)))
	equal(t, "the state during the outage", 2, f.at(l, during).Addons["a0"].Progress.Revision)
}

func TestEventsThatDieWithTheProcessLeaveAGap(t *testing.T) {
	if !alone(t) {
		return
	}
	f := newFixture(t)
	l := f.open()
	f.fill(l, 2, 1)
	last, free := f.Now(), f.fillDisk()
	f.advance(time.Minute)
	l.Append(repair("a0", 2))
	if err := l.Close(); err == nil {
		t.Error("Close hides that an event was lost")
	}
	free()
	l = f.open()
	equal(t, "when the Gap began", last, f.gaps(l)[1].Memo.Since)
	equal(t, "the Gaps after one more restart", 2, len(f.gaps(f.reopen(l))))
}
