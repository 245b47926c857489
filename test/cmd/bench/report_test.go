package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheReportJudgesMediansAndLeavesOutWhatWasNotMeasured(t *testing.T) {
	var out strings.Builder
	found := figures{installRatio: {9, 1, 1.7}, upgradeRatio: {1, 1.6, 1.7}, helmInstallRatio: {12}, crowdPeakMemory: {90}}
	found[smallLint] = []float64{10, 30, 80}
	found[helmSmallTemplate] = []float64{20, 20, 100}
	if err := report(&out, settings{addons: 100, runs: 3}, found); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, line := range strings.Split(strings.TrimSpace(out.String()), "\n")[2:] {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	want := []string{
		"FIGURE BALLAST HELM",
		"Install 100 addons 1.70 × floor 12.00 × floor",
		"Upgrade 100 addons 1.60 × floor",
		"addonctl lint, a small chart 0.80 × Helm",
		"addonctl template, a small chart: time 20 ms",
		"",
		"TARGET BALLAST AT MOST MET",
		"Install 100 addons 1.70 × floor 1.80 × floor yes",
		"Upgrade 100 addons 1.60 × floor 0.90 × floor NO",
		"addonctl lint, a small chart 0.80 × Helm 1.00 × Helm yes",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}
