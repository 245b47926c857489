package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Severity says what a finding means for an upgrade of Kubernetes.
type Severity string

// The severities. Unknown means that a check could not be made.
const (
	Warning Severity = "Warning"
	Blocker Severity = "Blocker"
	Unknown Severity = "Unknown"
	Waived  Severity = "Waived"
)

// Finding is one thing that stands in the way of an upgrade, or soon will.
type Finding struct {
	Severity Severity     `json:"severity"`
	Reason   string       `json:"reason"`
	Object   v1.ObjectRef `json:"object,omitzero"`
	Message  string       `json:"message"`
	// UpgradeTo is the chart or the program, with its version, to upgrade to before Kubernetes is.
	UpgradeTo string `json:"upgradeTo,omitempty"`
	// Waiver is the reason for which it was waived.
	Waiver string `json:"waiver,omitempty"`
}

func (f Finding) String() string {
	if f.Severity == Waived {
		return fmt.Sprintf("%s (%s), because %s: %s", f.Severity, f.Reason, f.Waiver, f.Message)
	}
	return fmt.Sprintf("%s (%s): %s", f.Severity, f.Reason, f.Message)
}

func finding(severity Severity, reason string, ref v1.ObjectRef, format string, args ...any) Finding {
	return Finding{Severity: severity, Reason: reason, Object: ref, Message: fmt.Sprintf(format, args...)}
}

func failed(err error) Finding {
	p := ProblemOf(err)
	if p.Unknown {
		return Finding{Severity: Unknown, Reason: p.Reason, Message: p.Message}
	}
	return Finding{Severity: Blocker, Reason: p.Reason, Message: p.Message}
}

// target is the cluster as it would be on another version of Kubernetes. from is the minor version that it has now.
type target struct {
	addons.Cluster

	from, minor int
	// isPresent is set if the cluster has this very version, as in the review before a rollout.
	isPresent bool
}

// Preflight renders each Addon for another version of Kubernetes, and returns the plan for each.
func (c *Cluster) Preflight(ctx context.Context, proposals []Proposal, to *version.Version) ([]Outlook, error) {
	now := c.Client.APIs().Cluster
	current, err := version.ParseGeneric(now.Version)
	if err != nil {
		return nil, fmt.Errorf("reading the server's version: %w", err)
	}
	future := target{from: int(current.Minor()), minor: int(to.Minor())}
	future.isPresent = future.from == future.minor && current.Patch() == to.Patch()
	future.Version = fmt.Sprintf("v1.%d.%d", to.Minor(), to.Patch())
	future.APIs = apiversions.Project(now.APIs, future.from, future.minor)
	return parallel.Map(parallel.Few, proposals, func(p Proposal) Outlook { return c.preflight(ctx, p, future) }), nil
}

func (c *Cluster) preflight(ctx context.Context, p Proposal, future target) Outlook {
	next, err := c.observeOn(ctx, p, future.Version)
	if err != nil {
		return OutlookOf(failed(err))
	}
	render, err := c.builder.RenderFor(ctx, next.Request, future.Cluster)
	if err != nil {
		findings := []Finding{failed(err)}
		findings[0].Message = fmt.Sprintf("rendering as if on %s: %s", future.Version, findings[0].Message)
		c.adviseNewerChart(ctx, p, next, future, findings)
		return OutlookOf(findings...)
	}
	u := c.compare(ctx, p, next, future, render)
	findings := checkAPIs(render.All(), u.to)
	c.adviseNewerChart(ctx, p, next, future, findings)
	if u.held != "" {
		findings = addNew(findings, checkAPIs(u.after, u.to))
	}
	skews, _ := u.checkImages()
	findings = slices.Concat(findings, skews, c.checkBudgets(ctx, render.Objects), c.checkKubeadm(ctx, &render, u.to))
	o := OutlookOf(addNew(findings, c.findRisks(ctx, next, &render, u.to))...)
	if o.Plan == "" {
		o.Plan, o.Why = c.plan(ctx, p, next, u)
	}
	// A rollout asks about the version that the cluster has. A skew that is there already must not block a fix to the addon.
	for i, f := range o.Findings {
		if u.to == u.from && slices.Contains(skews, f) {
			o.Findings[i].Severity = Warning
		}
	}
	return o
}

// addNew adds the findings whose reason is not yet given for their object.
func addNew(known, more []Finding) []Finding {
	return append(known, slices.DeleteFunc(more, func(f Finding) bool {
		return slices.ContainsFunc(known, func(k Finding) bool { return k.Reason == f.Reason && k.Object == f.Object })
	})...)
}

func checkAPIs(manifests []object.Manifest, minor int) (findings []Finding) {
	for _, manifest := range manifests {
		findings = append(findings, checkAPI(manifest.ID, minor)...)
	}
	return findings
}

func checkAPI(id object.ID, minor int) []Finding {
	lifecycle, known := apiversions.Of(id.APIVersion, id.Kind)
	one := func(severity Severity, reason, format string, args ...any) []Finding {
		return []Finding{finding(severity, reason, id.ObjectRef, "%s uses %s, which %s", id, id.APIVersion, fmt.Sprintf(format, args...))}
	}
	advice := ""
	if lifecycle.Successor != "" {
		advice = "; use " + lifecycle.Successor
	}
	switch {
	case !known && apiversions.Builtin(id.APIVersion) && strings.Contains(id.APIVersion, "alpha"):
		return one(Warning, "UnknownAPI", "is an alpha API that Kubernetes 1.%d no longer has; check when it was removed", apiversions.Newest())
	case minor < lifecycle.Introduced:
		return one(Blocker, "APINotYetServed", "is not served before Kubernetes 1.%d", lifecycle.Introduced)
	case !lifecycle.Served(minor):
		return one(Blocker, "APIRemoved", "is not served from Kubernetes 1.%d on%s", lifecycle.Removed, advice)
	case lifecycle.Deprecated == 0 || minor < lifecycle.Deprecated:
		return nil
	case lifecycle.Removed == 0:
		return one(Warning, "APIDeprecated", "is deprecated since Kubernetes 1.%d%s", lifecycle.Deprecated, advice)
	}
	return one(Warning, "APIDeprecated", "is deprecated, and is removed in Kubernetes 1.%d%s", lifecycle.Removed, advice)
}
