package e2e

import v1 "ballast.sh/ballast/addons/api/v1"

// running is what an adoption must leave alone.
type running struct {
	Template, Replicas string
	Pods               []string
	ReplicaSets        int
}

// runningOf waits for a Deployment's rollout, and describes it.
func (h *harness) runningOf(name, selector string) running {
	h.t.Helper()
	deployment := h.object("Deployment", name)
	deployment.waitField(".status.observedGeneration", deployment.field(".metadata.generation"))
	replicas := deployment.field(".spec.replicas")
	for _, count := range []string{"updatedReplicas", "readyReplicas", "replicas"} {
		deployment.waitField(".status."+count, replicas)
	}
	return running{deployment.field(".spec.template"), replicas, h.podNames(selector), len(h.list("ReplicaSet", selector))}
}

func (h *harness) wantStillRunning(before running, name, selector string) {
	h.t.Helper()
	wantSame(h, "Deployment "+name, h.runningOf(name, selector), before)
}

// adopt pipes addonctl adopt into kubectl apply, and does not wait.
func (h *harness) adopt(name string, flags ...string) (*testAddon, commandResult) {
	h.t.Helper()
	result := h.addonctl(append([]string{"adopt", name, "-o", "yaml"}, flags...)...).wantCode(0)
	h.t.Log(result.Stderr + result.Stdout)
	h.kubectlApply(result.Stdout)
	return h.addon(name), result
}

// helmInstall publishes a chart, and has the real Helm install it as the release h.name.
func (h *harness) helmInstall(files chartFiles, flags ...string) v1.Chart {
	h.t.Helper()
	chart := h.publish(h.name, files)
	h.helm(append([]string{"install", h.name, chart.Name, "--repo", chart.Repository}, flags...)...)
	return chart
}
