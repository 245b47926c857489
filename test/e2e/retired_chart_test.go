package e2e

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/release"
)

func TestAnAddonGoesOnFromABuiltinVersionThatOnlyTheLastReleaseHas(t *testing.T) {
	h := isolated(t).in("kube-system")
	released, err := release.LastProgram(h.ctx, "addon-operator")
	h.check(err)
	operator := h.newOperator(ballast.Options{Program: released})
	operator.start()
	retired, current := v1.Chart{Name: "coredns", Version: "1.0.0"}, v1.Chart{Name: "coredns", Version: "1.1.0"}
	dns := h.install(nil, withName("coredns"), withChart(retired))
	corefile := h.object("ConfigMap", "coredns")
	wantRunning := func(version string, revision int64) {
		t.Helper()
		wantSame(h, "the chart's version", dns.waitRevision(revision).Status.Chart.Version, version)
	}
	whole := func(text string) addonEdit { return withValues("corefile: " + text) }

	mark := h.settle()
	operator.stop()
	operator.Program = h.program("addon-operator")
	operator.start()
	h.wantNoObjectWrites(mark)

	// It is repaired, and takes new values.
	corefile.delete()
	corefile.waitExists()
	h.diff(h.addonYAML(dns.name, retired, whole("one"))).wantCode(1).wantOutput("Revision 2, with chart coredns 1.0.0")
	dns.update(whole("one"))
	wantRunning("1.0.0", 2)
	h.addonctl("outdated", dns.name).wantCode(0).wantOutput("1.0.0", "1.1.0")
	h.addonctl("get", "values", dns.name).wantCode(0).wantOutput("corefile: one")
	h.addonctl("images").wantCode(0).wantOutput("coredns")
	h.addonctl("preflight", "--kube-version=1.35").wantCode(0)

	// After a rollback from the newer version, it takes new values, and then a spec that names the earlier version again.
	dns.update(withChart(current))
	wantRunning("1.1.0", 3)
	h.addonctl("rollback", dns.name).wantCode(0)
	dns.update(whole("two"))
	corefile.waitField(".data.Corefile", "two")
	dns.waitRolledBack()
	h.diff(h.addonYAML(dns.name, retired, whole("three"))).wantCode(1).wantOutput("with chart coredns 1.0.0")
	dns.update(withChart(retired), whole("three"))
	wantRunning("1.0.0", 6)

	// Reverting the spec alone is a way back too.
	dns.update(withChart(current))
	wantRunning("1.1.0", 7)
	dns.update(withChart(retired))
	wantRunning("1.0.0", 8)

	// Without chart.version it keeps the version that it runs, and not the one that was rolled back.
	dns.update(withChart(current))
	wantRunning("1.1.0", 9)
	h.addonctl("rollback", dns.name).wantCode(0)
	dns.update(withBuiltin("coredns"), whole("four"))
	wantRunning("1.0.0", 11)

	// With every revision lost, the status still names the archive.
	dns.upgrade(withChart(retired))
	h.kubectl("delete", "secrets", "-n", ballast.Namespace, "-l", "ballast.sh/revision-of="+dns.name)
	dns.waitStalled("RevisionLost")
	h.addonctl("retry", dns.name).wantCode(0)
	wantRunning("1.0.0", 12)

	// Another addon does not get it, though the archive is stored.
	const advice = "set chart.version to 1.1.0"
	h.createAddon(nil, withName("second"), withChart(retired)).waitStalled("ChartUnavailable", advice)
	h.diff(h.addonYAML("third", retired)).wantOutput(advice)
	h.pipe(h.addonYAML("third", retired), h.command("addonctl", "lint", "-f-")).wantCode(1).wantOutput(advice)
}
