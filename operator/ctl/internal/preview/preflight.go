package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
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

// Preflight renders each Addon for another version of Kubernetes, and returns the findings for each.
func (c *Cluster) Preflight(ctx context.Context, proposals []Proposal, target *version.Version) ([][]Finding, error) {
	now := c.Client.APIs().Cluster
	current, err := version.ParseGeneric(now.Version)
	if err != nil {
		return nil, fmt.Errorf("reading the server's version: %w", err)
	}
	minor := int(target.Minor())
	future := addons.Cluster{
		Version: fmt.Sprintf("v1.%d.%d", minor, target.Patch()),
		APIs:    apiversions.Project(now.APIs, int(current.Minor()), minor),
	}
	findings := make([][]Finding, len(proposals))
	each(len(proposals), func(i int) { findings[i] = c.preflight(ctx, proposals[i], future, minor) })
	return findings, nil
}

func (c *Cluster) preflight(ctx context.Context, p Proposal, future addons.Cluster, minor int) []Finding {
	observed, err := c.observeOn(ctx, p, future.Version)
	if err != nil {
		return []Finding{failed(err)}
	}
	request := observed.Request
	render, err := c.builder.RenderFor(ctx, request, future)
	if err != nil {
		f := failed(err)
		f.Message = fmt.Sprintf("rendering as if on %s: %s", future.Version, f.Message)
		return []Finding{f}
	}
	var findings []Finding
	for _, manifest := range render.All() {
		findings = append(findings, checkAPI(manifest.ID, minor)...)
	}
	findings = slices.Concat(findings,
		c.checkBudgets(ctx, render.Objects), c.checkKubeadm(ctx, &render, minor), c.findRisks(ctx, observed, &render, minor))
	if head := request.Head; head != nil && (head.Restores != nil && request.Inputs() == head.Inputs || p.Addon.Suspended()) {
		// What runs is not rendered again while that lasts.
		for _, manifest := range head.Objects {
			findings = append(findings, unseen(checkAPI(manifest.ID, minor), findings)...)
		}
	}
	return findings
}

func unseen(next, known []Finding) []Finding {
	return slices.DeleteFunc(next, func(f Finding) bool { return slices.Contains(known, f) })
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
