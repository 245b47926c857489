package rollout

import (
	"fmt"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

// Critical is set on an upgrade that can harm more than its own pods, and on its rollback.
type Critical struct {
	// Reasons say why, as in "it changes DaemonSet kube-system/cilium".
	Reasons []string `json:"reasons"`
	// Before is the cluster as it was before the upgrade.
	Before cluster.Census `json:"before,omitzero"`
	Waiver Waiver         `json:"waiver,omitzero"`
	// Harm is set on a rollback that one of the cluster's checks has caused.
	Harm *Harm `json:"harm,omitempty"`
}

// Waiver lets an upgrade that may be a fix go ahead at once.
type Waiver struct {
	// Why is empty if the upgrade has waited for its turn.
	Why string `json:"why,omitempty"`
	// KeepsCanary is set if only the turn is waived.
	KeepsCanary bool `json:"keepsCanary,omitempty"`
}

// SkipsCanary reports whether the upgrade goes to every node at once.
func (w Waiver) SkipsCanary() bool { return w.Why != "" && !w.KeepsCanary }

// Harm is the check that has failed a revision, with the canary that it looked at.
type Harm struct {
	Check      string   `json:"check"`
	Node       string   `json:"node,omitempty"`
	Neighbours []string `json:"neighbours,omitempty"`
}

// describe is for history.
func (c *Critical) describe() string {
	text := fmt.Sprintf("It is critical: %s.", problem.List(c.Reasons, "; "))
	switch {
	case c.Waiver.SkipsCanary():
		return fmt.Sprintf("%s It waits for no turn and no canary, since %s.", text, c.Waiver.Why)
	case c.Waiver.Why != "":
		return fmt.Sprintf("%s It waits for no turn, since %s.", text, c.Waiver.Why)
	}
	return text
}

// InheritCritical keeps a revision critical if it follows one that has changed the cluster and has not become healthy. Otherwise a small
// second change would excuse the harm that the first has done. state is the earlier revision's.
func (r *Revision) InheritCritical(earlier *Revision, state progress.State) {
	if earlier == nil || earlier.Critical == nil {
		return
	}
	if r.followsHealthy() && !state.Phase.Applies() {
		return
	}
	r.Critical = &Critical{Reasons: earlier.Critical.Reasons, Before: earlier.Critical.Before}
	if name := failedClusterCheck(state); name != "" && r.Operation == Rollback {
		r.Critical.Harm = &Harm{Check: name, Node: state.CanaryNode(), Neighbours: state.Neighbours}
	}
}

// failedClusterCheck names the one of the cluster's checks that a revision has broken, if it has.
func failedClusterCheck(s progress.State) string {
	for _, status := range s.Checks {
		if status.Target == v1.TargetCluster && status.Verdict == v1.VerdictFailed && status.Baseline == v1.VerdictPassed {
			return status.Name
		}
	}
	return ""
}

// CanaryNode returns the node that the cluster's checks look at most closely, and the UIDs of the other pods that were ready there.
func (r *Revision) CanaryNode(s progress.State) (node string, neighbours []string) {
	if harm := r.Critical.Harm; harm != nil {
		return harm.Node, harm.Neighbours
	}
	return s.CanaryNode(), s.Neighbours
}

// addClusterChecks gives a critical upgrade the cluster's checks and their soak. Its rollback gets only the check that has failed.
func (r *Revision) addClusterChecks(c *Checks, spec *v1.AddonSpec) {
	switch {
	case r.Critical == nil:
	case r.Critical.Harm != nil:
		c.Cluster = append(c.Cluster, cluster.Probe(r.Critical.Harm.Check))
	case r.Operation != Rollback:
		c.Cluster = cluster.Probes(spec, len(r.Canaries) > 0)
		if c.Cluster != nil && spec.Soak == nil && c.Soak == 0 {
			c.Soak = cluster.Soak
		}
	}
}
