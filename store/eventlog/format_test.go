package eventlog

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store/eventlog/internal/journal"
	"ballast.sh/ballast/store/eventlog/internal/record"
	"ballast.sh/ballast/store/progress"
)

// sample is what testdata/format-N.json says that format-N.db holds. No such file may ever change.
type sample struct {
	Events []store.Event          `json:"events"`
	Addons map[string]store.State `json:"addons"`
}

func TestFormat1IsStillRead(t *testing.T) {
	f := newFixture(t)
	var want sample
	var compact bytes.Buffer
	f.must(json.Compact(&compact, f.read("testdata/format-1.json")))
	decoder := json.NewDecoder(&compact)
	decoder.DisallowUnknownFields()
	f.must(decoder.Decode(&want))
	f.must(os.WriteFile(f.path(), f.read("testdata/format-1.db"), 0o600))

	f.advance(time.Hour)
	l := f.open()
	equal(t, "the sample", want, sample{f.events(l, store.Query{Bookkeeping: true}), states(l)})
	equal(t, "the rollout", progress.State{
		Revision: 1, Phase: progress.Complete, HooksDone: []string{"migrate"}, Healthy: new(int64(1)), APIs: "cc", Unhealthy: true, Suspended: true,
		Failure: &v1.Failure{Reason: "TimedOut", Message: "no progress"}, Acknowledged: v1.Requests{Retry: "r", Rollback: "b/1"},
	}, l.State("coredns").Progress)
	l.Append(store.Event{Addon: "coredns", Type: store.Resumed, Memo: store.Memo{Rollout: progress.Stored{Event: progress.SuspensionChanged{}}}})
	l = f.reopen(l)
	equal(t, "the old events, after a new one", want.Events, f.events(l, store.Query{Bookkeeping: true})[:len(want.Events)])
	if after := l.State("coredns").Progress; after.Suspended || !after.Unhealthy || after.Revision != 1 {
		t.Errorf("a new event on top of the old state gives %+v", after)
	}
}

func TestEveryFieldOfFormat1IsConverted(t *testing.T) {
	const snapshot = `{"unhealthy": true, "suspended": true, "progress": {
		"revision": 3, "phase": "Waiting", "hooksDone": ["h"], "jobs": [{"object": {"group": "batch", "kind": "Job", "name": "j"}, "failed": true}],
		"checks": [{"name": "c", "target": "Pods", "digest": "d", "revision": 2, "optional": true, "verdict": "Failed", "message": "m", "baseline": "Passed"}],
		"failureReason": "TimedOut", "failureMessage": "slow", "healthy": 2, "cluster": "apis", "mirror": "mirror", "signer": "s", "policy": "p",
		"retry": "r", "rollback": "b", "checkRequest": "c", "freeze": "true", "suspendUntil": "u", "suspendObjects": "o",
		"deferredBy": "Window", "deferredUntil": "2026-03-01T12:00:00Z", "warnedOf": "2026-03-01T12:00:00Z",
		"override": 4, "pendingRetry": "Render", "resuming": true, "repairFailure": "no"}}`
	var got store.State
	newFixture(t).must(json.Unmarshal([]byte(snapshot), &got))
	equal(t, "the rollout", progress.State{
		Revision: 3, Phase: progress.Waiting, HooksDone: []string{"h"},
		Jobs:    []v1.JobStatus{{Object: v1.ObjectRef{Group: "batch", Kind: "Job", Name: "j"}, Failed: true}},
		Checks:  []v1.CheckStatus{{Name: "c", Target: "Pods", Digest: "d", Revision: 2, Optional: true, Verdict: "Failed", Message: "m", Baseline: "Passed"}},
		Failure: &v1.Failure{Reason: "TimedOut", Message: "slow"}, Healthy: new(int64(2)), APIs: "apis", Mirror: "mirror",
		Signature:    v1.Signature{Signer: "s", Policy: "p"},
		Acknowledged: v1.Requests{Retry: "r", Rollback: "b", Check: "c", Freeze: "true", SuspendUntil: "u", SuspendObjects: "o"},
		Deferred:     &v1.Deferral{By: v1.DeferredByWindow, Until: &metav1.Time{Time: epoch}}, WarnedOf: epoch,
		Pending: v1.Pending{Override: 4, Retry: v1.RetryRender, Resume: true}, RepairFailure: "no", Unhealthy: true, Suspended: true,
	}, got.Progress)
}

func TestFormat2IsStillRead(t *testing.T) {
	f := newFixture(t)
	var want sample
	var compact bytes.Buffer
	f.must(json.Compact(&compact, f.read("testdata/format-2.json")))
	f.must(json.Unmarshal(compact.Bytes(), &want))
	f.must(os.WriteFile(f.path(), f.read("testdata/format-2.db"), 0o600))
	f.advance(time.Hour)
	l := f.open()
	equal(t, "the log", want, sample{f.events(l, store.Query{Bookkeeping: true}), states(l)})
	again, err := json.Marshal(want)
	f.must(err)
	equal(t, "the sample, written again with no field lost", compact.String(), string(again))

	var segments []sampleSegment
	f.must(json.Unmarshal(f.read("testdata/segments-2.json"), &segments))
	segments[0].Segment.Data = segments[0].Data
	c := NewCopy([]Segment{segments[0].Segment})
	equal(t, "the copy", want, sample{f.events(c, store.Query{Bookkeeping: true}), f.at(c, f.Now()).Addons})
}

func TestANewerFormatIsLeftUntouched(t *testing.T) {
	f := newFixture(t)
	newer := f.read("testdata/format-255.db")
	f.must(os.WriteFile(f.path(), newer, 0o600))
	l := f.open()
	l.Append(repair("a", 1))
	if problem := l.Health().Problem; !strings.Contains(problem, "written by a newer Ballast: it has format 255, and this build reads up to 2. It is left untouched") {
		t.Errorf("the problem is %q", problem)
	}
	equal(t, "the events in memory", []int64{1}, revisions(f.events(l, store.Query{})))
	if err := l.Close(); err == nil {
		t.Error("Close hides that an event was lost")
	}
	entries, _ := os.ReadDir(f.Dir)
	if len(entries) != 1 || !bytes.Equal(newer, f.read(f.path())) {
		t.Errorf("the folder changed: %v", entries)
	}
}

// FuzzDecodeEvent tries each input as a whole record, and under a good checksum to reach what lies behind.
func FuzzDecodeEvent(f *testing.F) {
	var key []byte
	for i := range 20 {
		event, body := encodeEvent(anyEvent.Example(i))
		event.Seq, event.Time = 1, epoch
		var value []byte
		key, value = queued{event: event, body: body}.entry().Encode()
		f.Add(value)
		f.Add(value[5:])
		f.Add(value[5 : 5+i])
	}
	f.Add([]byte("12345678a\x00Scaled\x00" + `{"changes":[{"from":null}],"memo":{"record":{},"yields":[{}],"fights":[null]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, value := range [][]byte{data, record.Seal(key, data)} {
			entry, err := journal.Decode(key, value)
			if err != nil {
				continue
			}
			event, err := decodeEvent("", entry)
			if err != nil {
				continue
			}
			new(memory).fold(event)
			once, first := encodeEvent(event)
			_, second := encodeEvent(once)
			equal(t, "an event that is written twice", string(first), string(second))
		}
	})
}

func TestTypesListsEveryType(t *testing.T) {
	var declared []store.Type
	for _, match := range regexp.MustCompile(`Type = "(\w+)"`).FindAllSubmatch(newFixture(t).read("../event.go"), -1) {
		declared = append(declared, store.Type(match[1]))
	}
	equal(t, "the types", declared, store.Types())
}
