package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheReportJudgesMediansAndLeavesOutWhatWasNotMeasured(t *testing.T) {
	var out strings.Builder
	found := figures{installRatio: {9, 1, 1.7}, upgradeRatio: {1, 1.6, 1.7}, helmInstallRatio: {12}, crowdPeakMemory: {90}}
	if err := report(&out, settings{addons: 100, runs: 3}, found); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, line := range strings.Split(strings.TrimSpace(out.String()), "\n")[3:] {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	want := []string{"Install 100 addons 1.70 × floor 1.80 × floor yes 12.00 × floor", "Upgrade them 1.60 × floor 0.90 × floor NO"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}
