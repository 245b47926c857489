package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"text/tabwriter"

	"github.com/prometheus/procfs"

	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/tools"
)

// row is one line of the table. A NaN is a cell that is left empty.
type row struct {
	what, format        string
	ballast, most, helm float64
}

// mainRows are the figures that -short measures.
func mainRows(s settings, f figures) []row {
	m, ratio, none, n := f.median, f.ratio, math.NaN(), s.addons
	return []row{
		{"Real charts: install", "%.0f ms", m(samplesInstall), none, m(helmSamplesInstall)},
		{"  its bare applies", "%.0f ms", m(samplesBareInstall), none, none},
		{"  its hooks' own time", "%.0f ms", m(samplesHooks), none, none},
		{"Real charts: install against those two", "%.2f × floor", ratio(samplesInstall, samplesInstallFloor), 1.3,
			ratio(helmSamplesInstall, samplesInstallFloor)},
		{"Real charts: upgrade", "%.0f ms", m(samplesUpgrade), none, m(helmSamplesUpgrade)},
		{"  its bare applies", "%.0f ms", m(samplesBareUpgrade), none, none},
		{"  its requests", "%.0f", m(samplesUpgradeRequests), none, m(helmSamplesUpgradeRequests)},
		{"Real charts: upgrade against Helm's", "%.2f × Helm", ratio(samplesUpgrade, helmSamplesUpgrade), 0.5, none},
		{"Real charts: requests for each object written", "%.2f", ratio(samplesUpgradeRequests, samplesWritten), 1.4, none},
		{fmt.Sprintf("The floor: %d bare applies", 4*n), "%.0f ms", m(floorTime), none, none},
		{fmt.Sprintf("Install %d addons", n), "%.2f × floor", m(installRatio), 1.8, m(helmInstallRatio)},
		{fmt.Sprintf("Upgrade %d addons", n), "%.2f × floor", m(upgradeRatio), 0.9, m(helmUpgradeRatio)},
		{"addonctl template, a small chart", "%.2f × Helm", ratio(smallTemplate, helmSmallTemplate), 1, none},
		{"addonctl lint, a small chart", "%.2f × Helm", ratio(smallLint, helmSmallTemplate), 1, none},
		{"addonctl template, a large chart", "%.2f × Helm", ratio(largeTemplate, helmLargeTemplate), 1, none},
		{"addonctl lint, a large chart", "%.2f × Helm", ratio(largeLint, helmLargeTemplate), 1, none},
		{fmt.Sprintf("addonctl template, %d charts", manyCharts), "%.2f × Helm", ratio(manyTemplate, helmManyTemplate), 0.5, none},
		{fmt.Sprintf("addonctl lint, %d charts", manyCharts), "%.2f × Helm", ratio(manyLint, helmManyTemplate), 0.5, none},
		{"addonctl diff --plan, 30 contexts against 1", "%.1f ×", ratio(largePlanDiff, smallPlanDiff), 3, none},
		{fmt.Sprintf("Peak memory, %d addons", n), "%.0f MiB", m(peakMemory), 80, none},
		{fmt.Sprintf("Peak memory, %d addons", n*largeFactor), "%.0f MiB", m(largePeakMemory), 160, none},
	}
}

func otherRows(s settings, f figures) []row {
	m, none, n, large := f.median, math.NaN(), s.addons, s.addons*largeFactor
	return []row{
		{"Requests to install one", "%.1f", m(installRequests), fleet.InstallRequests, m(helmInstallRequests)},
		{"Requests to upgrade one", "%.1f", m(upgradeRequests), fleet.UpgradeRequests, m(helmUpgradeRequests)},
		{"Requests to copy the install's history", "%.0f", m(copyRequests), 10, none},
		{"CPU to install one", "%.1f ms", m(installCPU), 25, m(helmInstallCPU)},
		{fmt.Sprintf("Requests in %v idle", s.idle), "%.0f", m(idleRequests), 0, none},
		{"Restart: writes", "%.0f", m(restartWrites), 0, none},
		{"Restart: requests for single addons", "%.0f", m(restartAddonRequests), 0, none},
		{fmt.Sprintf("Edit to repair, %d addons: median", large), "%.0f ms", m(repairMedian), 50, none},
		{fmt.Sprintf("Edit to repair, %d addons: p99", large), "%.0f ms", m(repairP99), 50, none},
		{"The same, while a large chart installs", "%.0f ms", m(busyRepairP99), 50, none},
		{fmt.Sprintf("Install %d addons against %d", large, n), "%.1f ×", m(largeInstallTime) / m(installTime), 12, none},
		{fmt.Sprintf("Memory added by %d objects of others", s.bystanders), "%.0f MiB", max(0, m(crowdPeakMemory)-m(peakMemory)), 20, none},
		{fmt.Sprintf("Log of %d: an addon's last 100 events", s.events), "%.1f ms", m(lastEventsTime), 20, none},
		{fmt.Sprintf("Log of %d: an hour of its events", s.events), "%.1f ms", m(hourOfEventsTime), 20, none},
		{fmt.Sprintf("Log of %d: start-up", s.events/smallLogFactor), "%.0f ms", m(smallLogStart), none, none},
		// "Does not grow" allows for noise: twice the small log's time, where growth would be many times.
		{fmt.Sprintf("Log of %d: start-up", s.events), "%.0f ms", m(largeLogStart), 2 * m(smallLogStart), none},
		{fmt.Sprintf("addonctl status, %d addons", n), "%.0f ms", m(statusTime), 42, none},
		{"addonctl template, a small chart: time", "%.0f ms", m(smallTemplate), none, m(helmSmallTemplate)},
		{"addonctl template, a large chart: time", "%.0f ms", m(largeTemplate), none, m(helmLargeTemplate)},
		{"Real charts: settled memory", "%.0f MiB", m(samplesMemory), 100, none},
		{"Real charts: restart to first repair", "%.0f ms", m(samplesFirstRepair), 1000, none},
		{fmt.Sprintf("Peak memory, %d MB of CRDs", crdMegabytes), "%.0f MiB", m(crdPeakMemory), 250, none},
		{fmt.Sprintf("Peak memory, an index of %d MB", indexMegabytes), "%.0f MiB", m(indexPeakMemory), 100, none},
		{"Ten times the objects: time", "%.1f ×", m(objectsTimeGrowth), 10, none},
		{"Ten times the objects: memory", "%.1f ×", m(objectsMemoryGrowth), 10, none},
		{"Ten times the keys: time", "%.1f ×", m(keysTimeGrowth), 10, none},
		{"Ten times the keys: memory", "%.1f ×", m(keysMemoryGrowth), 10, none},
		{fmt.Sprintf("addonctl watch -A, %d Deployments", watchedDeployments), "%.0f MiB", m(watchPeakMemory), 150, none},
		{"Time that a check and a trial add", "%.0f ms", m(trialTime), 2000, none},
		{fmt.Sprintf("A wave of 1 context, with a soak of %v", waveSoak), "%.0f ms", m(smallWaveTime), none, none},
		{fmt.Sprintf("A wave of %d contexts", waveContexts), "%.0f ms", m(largeWaveTime), 1.5 * m(smallWaveTime), none},
	}
}

// report prints the figures that were measured, as the manual has them. Then come the main targets, and any other that is not met.
func report(w io.Writer, s settings, f figures) error {
	main := mainRows(s, f)
	others := slices.Concat(otherRows(s, f), smallGuarded.rows(s.nodes, f), largeGuarded.rows(s.nodes*largeFactor, f))
	fmt.Fprintf(w, "\nMedian of %d, on %s, Kubernetes %s, %s\n\n", s.runs, hardware(), tools.KubeVersion(), runtime.Version())
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "FIGURE\tBALLAST\tHELM")
	for _, r := range slices.Concat(main, others) {
		if !math.IsNaN(r.ballast) || !math.IsNaN(r.helm) {
			fmt.Fprintf(table, "%s\t%s\t%s\n", r.what, r.cell(r.ballast), r.cell(r.helm))
		}
	}
	fmt.Fprintln(table, "\nTARGET\tBALLAST\tAT MOST\tMET")
	missed := slices.DeleteFunc(others, func(r row) bool { return r.verdict() != "NO" })
	for _, r := range slices.Concat(main, missed) {
		if r.verdict() != "" {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.what, r.cell(r.ballast), r.cell(r.most), r.verdict())
		}
	}
	return table.Flush()
}

func (r row) cell(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return fmt.Sprintf(r.format, value)
}

func (r row) verdict() string {
	switch {
	case r.ballast <= r.most:
		return "yes"
	case r.ballast > r.most:
		return "NO"
	default:
		return ""
	}
}

func hardware() string {
	model := runtime.GOARCH
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := proc.CPUInfo(); err == nil && len(cpus) > 0 && cpus[0].ModelName != "" {
			model = cpus[0].ModelName
		}
	}
	return fmt.Sprintf("%d cores of %s", runtime.NumCPU(), model)
}
