package kubeversion

import (
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
)

func specFor(ranges ...string) *v1.AddonSpec {
	spec := &v1.AddonSpec{}
	for _, version := range ranges {
		spec.Kubernetes = append(spec.Kubernetes, v1.KubernetesEntry{Version: version})
	}
	return spec
}

func TestTheFirstEntryThatHasTheServersVersionApplies(t *testing.T) {
	spec := specFor("1.34.1", "1.34", ">=1.35 <1.37", "1.36", "<=1.30", "v1.4")
	for server, want := range map[string]string{
		"v1.34.1": "1.34.1", "v1.34.0": "1.34", "v1.34.12": "1.34", "v1.36.2": ">=1.35 <1.37", "v1.30.9": "<=1.30",
		"v1.34.2-eks-4096722": "1.34", "v1.35.0-gke.1234000": ">=1.35 <1.37", "v1.34.3+k3s1": "1.34", "v1.35.0-rc.1": ">=1.35 <1.37",
		"v1.37.0-eks-1": problem.Unsupported, "v1.33.9": problem.Unsupported, "v1.40.0": problem.Unsupported,
		"": problem.VersionUnknown, "latest": problem.VersionUnknown, "v0.0.0-master+$Format:%H$": problem.VersionUnknown,
	} {
		entry, err := Match(spec, server)
		got := entry.Version
		if err != nil {
			got = problem.Of(err).Reason
		}
		if got != want {
			t.Errorf("%q gets %q, want %q", server, got, want)
		}
	}
}

func TestASpecWithoutEntriesNeedsNoVersion(t *testing.T) {
	if entry, err := Match(specFor(), "unreadable"); err != nil || entry != (v1.KubernetesEntry{}) {
		t.Errorf("got %+v, %v", entry, err)
	}
}

func TestAFaultInALaterEntryIsFoundNow(t *testing.T) {
	pinned := v1.Chart{Version: "1.0.0", Digest: "sha256:1"}
	for _, c := range []struct {
		chart v1.Chart
		entry v1.KubernetesEntry
		want  string
	}{
		{entry: v1.KubernetesEntry{Version: "1.35 or so"}, want: `spec.kubernetes[1].version is "1.35 or so"`},
		{entry: v1.KubernetesEntry{Version: " "}, want: "spec.kubernetes[1].version"},
		{pinned, v1.KubernetesEntry{Version: "1.35", ChartVersion: "2.0.0"}, "spec.kubernetes[1].chartVersion needs a chartDigest"},
		{pinned, v1.KubernetesEntry{Version: "1.35", ChartVersion: "1.0.0"}, ""},
		{pinned, v1.KubernetesEntry{Version: "1.35", ChartVersion: "2.0.0", ChartDigest: "sha256:2"}, ""},
		{v1.Chart{URL: "https://example.com/a.tgz"}, v1.KubernetesEntry{Version: "1.35", ChartVersion: "2.0.0"}, "needs a repository"},
		{v1.Chart{From: &v1.ChartSource{}}, v1.KubernetesEntry{Version: "1.35", ChartDigest: "sha256:2"}, "needs a repository"},
	} {
		spec := &v1.AddonSpec{Chart: c.chart, Kubernetes: []v1.KubernetesEntry{{Version: "1.34"}, c.entry}}
		_, err := Match(spec, "v1.34.0")
		if err == nil && c.want == "" {
			continue
		}
		if err == nil || c.want == "" || !strings.Contains(err.Error(), c.want) || problem.Of(err).Reason != problem.InvalidSpec {
			t.Errorf("%+v gives %v, want %q", c.entry, err, c.want)
		}
	}
}

func TestEachEntryThatCanApplyHasASample(t *testing.T) {
	got := Samples(specFor("1.34.7", ">=1.33 <1.36", "1.35", ">=1.35", "<=1.30", ">1.32 <1.31"), "v1.34.2-eks-1")
	if want := "v1.34.7,v1.34.2-eks-1,,v1.36.0,v1.30.0,"; strings.Join(got, ",") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
