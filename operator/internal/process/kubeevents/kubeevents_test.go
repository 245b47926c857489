package kubeevents

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/record"

	"ballast.sh/ballast/store"
)

func sent(events ...store.Event) []string {
	recorder := record.NewFakeRecorder(len(events))
	sender := Sender{recorder: recorder}
	for _, e := range events {
		sender.Observe(e, func(string) string { return "uid" })
	}
	close(recorder.Events)
	var lines []string
	for line := range recorder.Events {
		lines = append(lines, line)
	}
	return lines
}

func TestOnlyWhatAPersonShouldSeeIsSent(t *testing.T) {
	var events []store.Event
	for _, kind := range []store.Type{
		store.Started, store.Gap, store.RevisionStarted, store.Intended, store.Applied, store.Yielded, store.Scaled,
		store.Healthy, store.Pruned, store.Reported, store.Suppressed, store.Repaired, store.Contested,
	} {
		events = append(events, store.Event{Addon: "dns", Type: kind, Message: "100%", Cause: "text"})
	}
	want := []string{"Normal Repaired 100% text", "Warning Contested 100% text"}
	if diff := cmp.Diff(want, sent(events...)); diff != "" {
		t.Error(diff)
	}
}

func TestLongMessageIsCutBetweenCharacters(t *testing.T) {
	line := sent(store.Event{Addon: "dns", Type: store.Failed, Message: strings.Repeat("é", maxMessage)})[0]
	message := strings.TrimPrefix(line, "Warning Failed ")
	if len(message) > maxMessage || !utf8.ValidString(message) || !strings.HasSuffix(message, "é…") {
		t.Errorf("got %d bytes: %q", len(message), message)
	}
}

func TestControlCharactersAreSpeltOut(t *testing.T) {
	got := sent(store.Event{Addon: "dns", Type: store.Repaired, Message: "Put back a\u202e.", Cause: "b\x7f\u009b"})
	if diff := cmp.Diff([]string{`Normal Repaired Put back a\u202e. b\x7f\u009b`}, got); diff != "" {
		t.Error(diff)
	}
}
