package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheReportJudgesMediansAndLeavesOutWhatWasNotMeasured(t *testing.T) {
	var out strings.Builder
	found := figures{installRatio: {9, 2, 2.5}, upgradeRatio: {1, 1.6, 1.7}, helmInstallRatio: {12}, crowdPeakMemory: {90}}
	if err := report(&out, settings{addons: 100, runs: 3}, found); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, line := range strings.Split(strings.TrimSpace(out.String()), "\n")[3:] {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	want := []string{"Install 100 addons 2.50 × floor 3.00 × floor yes 12.00 × floor", "Upgrade them 1.60 × floor 1.50 × floor NO"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}
