package output

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func roundTrip(t *testing.T, entries ...Entry) reportXML {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.xml")
	if err := (Report{Entries: entries}).WriteJUnit(path); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var report reportXML
	if err := xml.Unmarshal(data, &report); err != nil {
		t.Fatalf("%v in:\n%s", err, data)
	}
	return report
}

func TestMarkupAndControlCharactersStayText(t *testing.T) {
	const message = "<b a=\"1\">&amp; ]]> \x00\x1b[31m\uffff\nsecond line"
	const want = `<b a="1">&amp; ]]> \x00\x1b[31m\uffff` + "\nsecond line"
	report := roundTrip(t, Entry{Context: "<eu>", Name: "dns", Code: exit.No, Reason: "Refused", Message: message, Details: message})
	if diff := cmp.Diff(&problemXML{Type: "Refused", Message: want, Body: want}, report.Suites[0].Cases[0].Failure); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyYesPasses(t *testing.T) {
	report := roundTrip(t,
		Entry{Context: "eu", Code: exit.Yes, Parts: []Entry{{Skipped: true}}}, Entry{Context: "eu", Code: exit.No}, Entry{Context: "eu", Code: exit.TimedOut},
		Entry{Context: "us", Code: exit.Usage}, Entry{Context: "us", Code: exit.Unknown})
	got := []totals{report.totals, report.Suites[0].totals, report.Suites[1].totals}
	if diff := cmp.Diff([]totals{{6, 2, 2, 1}, {4, 2, 0, 1}, {2, 0, 2, 0}}, got); diff != "" {
		t.Error(diff)
	}
}
