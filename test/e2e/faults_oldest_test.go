package e2e

import (
	"testing"

	"ballast.sh/ballast/test/internal/cluster"
)

func TestSoakIncidentDoesNotHappenOnTheOldestKubernetes(t *testing.T) {
	if !soaking {
		t.Skip("this has no short version; make soak runs it")
	}
	const oldest = "1.24.3"
	h := isolated(t, cluster.Options{KubeVersion: oldest})
	playIncident(h, h.startOperator("--leader-elect"))
	if got := h.addon("coredns").get().Status.KubeVersion; got != "v"+oldest {
		t.Errorf("the addon was rendered for %s, want v%s", got, oldest)
	}
}
