package history

import (
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

func TestTimesAreReadInTheZoneInWhichTheyArePrinted(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"2026-03-01T14:30:00.5Z": "2026-03-01T14:30:00.5Z",
		"2026-03-01T14:30-05:00": "2026-03-01T19:30:00Z",
		"2026-03-01 14:30":       "2026-03-01T12:30:00Z",
		"2026-03-01":             "2026-02-28T22:00:00Z",
		"09:15:30":               "2026-03-02T07:15:30Z",
		"23:00":                  "2026-03-01T21:00:00Z",
		"90m":                    "2026-03-02T06:30:00Z",
		"1d2h ago":               "2026-03-01T06:00:00Z",
		"2d":                     "2026-02-28T08:00:00Z",
		"now":                    "2026-03-02T08:00:00Z",
		"01/02/2026":             "",
		"-1h":                    "",
		"15":                     "",
		"":                       "",
	} {
		parsed, err := parseTime(text, now)
		if got := parsed.UTC().Format(time.RFC3339Nano); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: got %s and error %v, want %q", text, got, err, want)
		}
	}
}

func TestObjectsAreReadAsPeopleAndMessagesWriteThem(t *testing.T) {
	for text, want := range map[string]store.Object{
		"":                               {},
		"coredns":                        {Name: "coredns"},
		"deploy/coredns":                 {Kind: "Deployment", Name: "coredns"},
		"deployment.apps/":               {Group: "apps", Kind: "deployment"},
		"Deployment kube-system/coredns": {Kind: "Deployment", Namespace: "kube-system", Name: "coredns"},
		"ClusterRole system:coredns":     {Kind: "ClusterRole", Name: "system:coredns"},
	} {
		if got, err := ParseObject(text); got != want || err != nil {
			t.Errorf("%q: got %+v and error %v, want %+v", text, got, err, want)
		}
	}
}

func TestOnlyALoopbackAddressIsTakenFromTheSecret(t *testing.T) {
	for address, want := range map[string]bool{"127.0.0.1:19471": true, "[::1]:1": true, "192.0.2.1:19471": false, "history.example:80": false, "": false} {
		if _, err := (access{address: address}).listener(); (err == nil) != want {
			t.Errorf("%q: got error %v", address, err)
		}
	}
}
