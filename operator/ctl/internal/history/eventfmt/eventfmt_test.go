package eventfmt

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/store"
)

// Events are printed in the local zone.
func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

var (
	noon       = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	deployment = store.Object{Group: "apps", Kind: "Deployment", Namespace: "kube-system", Name: "coredns"}
)

func change(path, from, to, manager string) store.Change {
	raw := func(value string) json.RawMessage {
		if value == "" {
			return nil
		}
		return json.RawMessage(value)
	}
	return store.Change{Path: path, From: raw(from), To: raw(to), Manager: manager}
}

func event(minute int, kind store.Type, message, cause string, changes ...store.Change) store.Event {
	return store.Event{
		Time: noon.Add(time.Duration(minute) * time.Minute), Addon: "coredns", Object: deployment,
		Type: kind, Message: message, Cause: cause, Changes: changes, Memo: store.Memo{Passes: 4},
	}
}

func format(named bool, events ...store.Event) string {
	var out strings.Builder
	writer := Writer{Printer: output.New(&out), Named: named}
	writer.Write(events)
	return out.String()
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, got)
	}
}

func TestAnEventSaysWhatChangedWhoDidItAndWhy(t *testing.T) {
	gap := store.Event{Time: noon.Add(24 * time.Hour), Type: store.Gap, Message: "Another operator led.", Memo: store.Memo{Since: noon.Add(time.Hour)}}
	suspended := event(7, store.Suspended, "Suspended.", "")
	suspended.Author = store.Author{Actor: "on-call@example.com", Reason: "out of memory"}
	wantText(t, format(false,
		event(0, store.Applied, "Updated ConfigMap kube-system/coredns.", "",
			change(".data.Corefile", `"a\nb\nc\nd\ne\n  cache 30\n}\n"`, `"a\nb\nc\nd\ne\n  cache 60\n}\n"`, ""),
			change(".data.port", "", `"53"`, "")),
		event(1, store.Scaled, "autoscaler scaled Deployment kube-system/coredns to 2.", "", change(".spec.replicas", "1", "2", "autoscaler")),
		suspended,
		event(9, store.Repaired, "Repaired Deployment kube-system/coredns.", "kubectl-set changed it.",
			change(`.spec.template.spec.containers[name="coredns"].image`, `"coredns/coredns:dev"`, `"coredns/coredns:1.13.1"`, "kubectl-set")),
		gap,
	), `
Sunday 2026-03-01 UTC
12:00:00  Applied    Updated ConfigMap kube-system/coredns.
            .data.Corefile
                …
                d
                e
              -   cache 30
              +   cache 60
                }
            .data.port: (none) → "53"
12:01:00  Scaled     autoscaler scaled Deployment kube-system/coredns to 2.
            .spec.replicas: 1 → 2
12:07:00  Suspended  Suspended.
            by: on-call@example.com, reason: out of memory
12:09:00  Repaired   Repaired Deployment kube-system/coredns.
            why: kubectl-set changed it.
            .spec.template.spec.containers[name="coredns"].image
              - coredns/coredns:dev
              + coredns/coredns:1.13.1

Monday 2026-03-02 UTC
12:00:00  Gap        Another operator led.
            Events may be missing since 2026-03-01 13:00:00.
`)
}

func TestALongValueIsCutDownToWhereItDiffers(t *testing.T) {
	quoted := func(middle string) string {
		return `"` + strings.Repeat("A", 900) + middle + strings.Repeat("Z", 900) + `"`
	}
	got := Lines(change(".caBundle", quoted("old"), quoted("new"), ""), "", 100)
	excerpt := func(middle string) string {
		return `"…` + strings.Repeat("A", 16) + middle + strings.Repeat("Z", 37) + `… (1803 characters)"`
	}
	if diff := cmp.Diff([]Line{{0, ".caBundle"}, {'-', excerpt("old")}, {'+', excerpt("new")}}, got); diff != "" {
		t.Error(diff)
	}
	for _, line := range Lines(change(".clientConfig", "", `{"caBundle":`+quoted("new")+`}`, ""), "", 100) {
		if len(line.Text) > 100 {
			t.Errorf("a value inside a map is shown as %s", line.Text)
		}
	}
}

func TestAnyTextStaysTextAndFitsTheWidth(t *testing.T) {
	hostile := "\x1b[2J\u009b\u202e\r" + strings.Repeat("界", 150)
	quoted, _ := json.Marshal(hostile)
	lines, _ := json.Marshal(hostile + "\n" + hostile)
	e := event(0, store.RevisionStarted, hostile+"\n"+hostile, hostile, change(hostile, string(quoted), string(lines), hostile))
	long := e
	long.Addon = strings.Repeat("n", 63)
	for line := range strings.SplitSeq(format(true, e, long), "\n") {
		if runewidth.StringWidth(line) > 100 || strings.ContainsAny(line, "\x1b\u009b\u202e\r") {
			t.Errorf("%q", line)
		}
	}
}

func TestReplicasShowEvenTheShortestDip(t *testing.T) {
	var counts Counts
	counts.Add([]store.Event{
		event(2, store.Scaled, "", "", change(".spec.replicas", "1", "3", "autoscaler")),
		event(20, store.Scaled, "", "", change(".spec.replicas", "3", "1", "manager"), change(".spec.replicas", "1", "3", "autoscaler")),
		{Time: noon.Add(35 * time.Minute), Type: store.Gap, Memo: store.Memo{Since: noon.Add(30 * time.Minute)}},
		event(50, store.Repaired, "", "", change(".spec.replicas", "0", "3", "kubectl"), change(".spec.paused", "true", "false", "kubectl")),
	})
	var out strings.Builder
	p := output.New(&out)
	p.Width = 67
	counts.Draw(p, noon, noon.Add(64*time.Minute))
	wantText(t, out.String(), `
Deployment kube-system/coredns (addon coredns)
3 ┤  ░█████████████████░█████████?????███████████████░█████████████
2 ┤  ░█████████████████░█████████?????███████████████░█████████████
1 ┤██████████████████████████████?????███████████████░█████████████
  └────────────────────────────────────────────────────────────────
   2026-03-01 12:00:00                      2026-03-01 13:04:00 UTC
   █ all of the time   ░ part of it   ? a gap in the log

UP  DOWN  CHANGED BY
2   0     autoscaler
0   1     manager
0   1     kubectl
1   0     ballast

LATEST CHANGES       REPLICAS  BY
2026-03-01 12:02:00  1 → 3     autoscaler
2026-03-01 12:20:00  3 → 1     manager
2026-03-01 12:20:00  1 → 3     autoscaler
2026-03-01 12:50:00  3 → 0     kubectl
2026-03-01 12:50:00  0 → 3     ballast
`)
}
