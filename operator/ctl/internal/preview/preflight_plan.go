package preview

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
	"ballast.sh/ballast/operator/internal/core/kubeversion"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/window"
	"ballast.sh/ballast/operator/internal/revision/stablevalues"
)

// Plan is what an upgrade of Kubernetes means for one addon.
type Plan string

// The plans. NothingToDo and Follows are given only on evidence that the addon works on the new version.
const (
	NothingToDo  Plan = "NothingToDo"
	Follows      Plan = "Follows"
	UpgradeFirst Plan = "UpgradeFirst"
	Blocks       Plan = "Blocks"
	NotKnown     Plan = "NotKnown"
)

// Outlook is preflight's answer for one addon.
type Outlook struct {
	Plan Plan `json:"plan"`
	// UpgradeTo is the chart or the program, with its version, for the plan UpgradeFirst.
	UpgradeTo string `json:"upgradeTo,omitempty"`
	// Why explains a plan that no finding does.
	Why      string    `json:"why,omitempty"`
	Findings []Finding `json:"findings"`
}

// OutlookOf returns the plan that some findings force. It is empty if they force none.
func OutlookOf(findings ...Finding) Outlook {
	o := Outlook{Findings: append([]Finding{}, findings...)}
	for _, f := range findings {
		switch {
		case f.Severity == Blocker && f.UpgradeTo == "":
			return Outlook{Plan: Blocks, Findings: o.Findings}
		case f.Severity == Blocker:
			o.Plan = UpgradeFirst
			o.UpgradeTo = f.UpgradeTo
		case f.Severity == Unknown && o.Plan == "":
			o.Plan = NotKnown
		}
	}
	return o
}

// upgrade is one addon on its way from one minor version of Kubernetes to another.
type upgrade struct {
	from, to int
	// before are the objects that run until the control plane moves, and after those that run once the addon has followed it.
	before, after []object.Manifest
	// changes is set if the spec asks for a new revision then. held says why the addon would stay as it is all the same.
	changes bool
	held    string
	masked  bool
}

// compare works out what runs before and after the move. next is the addon on the new version, and render what its spec asks for there.
func (c *Cluster) compare(ctx context.Context, p Proposal, next *forecast, future target, render rollout.Render) upgrade {
	head := next.Head
	u := upgrade{from: future.from, to: future.minor, after: render.Objects, changes: true, held: whyHeld(next), masked: render.Secret}
	// The spec may have no entry for the present version, or not render for it. What runs then stays until the move.
	now, err := c.observe(ctx, p)
	sameInputs := err == nil && now.Inputs() == next.Inputs()
	mayRenderOtherwise := render.APIs != nil && !future.isPresent // APIs are kept only for a chart that asks about the cluster.
	if sameInputs && !mayRenderOtherwise {
		u.before = render.Objects
		u.changes = false
	} else if err == nil {
		var present rollout.Render
		present, err = c.builder.RenderFor(ctx, now.Request, c.Client.APIs().Cluster)
		u.before = present.Objects
		u.changes = err != nil || !sameInputs || c.rendersOtherwise(ctx, now, present, render)
	}
	if head == nil {
		return u
	}
	u.masked = u.masked || head.Masked
	// A change that the cluster has already may be waiting for a window, so only one from the files is taken to be live.
	if err != nil || u.held != "" || c.isAsItIs(p) {
		u.before = head.Objects
	}
	if u.held != "" {
		u.after = head.Objects
	}
	return u
}

// rendersOtherwise reports whether the same inputs give other objects on the new version, leaving aside the values that the chart makes up.
func (c *Cluster) rendersOtherwise(ctx context.Context, now *forecast, present, future rollout.Render) bool {
	objects := future.Objects
	if future.Generates {
		again, err := c.builder.RenderFor(ctx, now.Request, c.Client.APIs().Cluster)
		if err != nil {
			return true
		}
		objects = stablevalues.Keep(objects, present.Objects, present.Objects, again.Objects)
	}
	return !slices.EqualFunc(objects, present.Objects, func(a, b object.Manifest) bool { return bytes.Equal(a.JSON, b.JSON) })
}

// isAsItIs reports whether the files leave an Addon and its sources as the cluster has them.
func (c *Cluster) isAsItIs(p Proposal) bool {
	live := c.existing(p.Addon.Name)
	return live != nil && len(p.Sources) == 0 && reflect.DeepEqual(live.Spec, p.Addon.Spec)
}

// whyHeld says why the revision that runs would not be rendered again, if that is so.
func whyHeld(next *forecast) string {
	switch head := next.Head; {
	case head == nil:
	case next.View.Addon.Suspended():
		return "it is suspended"
	case head.Restores == nil:
	case next.Inputs() == head.Inputs, head.Holds(next.Spec.Digests()):
		return "it is rolled back"
	}
	return ""
}

// plan is for an addon whose findings force none.
func (c *Cluster) plan(ctx context.Context, p Proposal, next *forecast, u upgrade) (plan Plan, why string) {
	ready := meta.FindStatusCondition(p.Addon.Status.Conditions, v1.ConditionReady)
	isUnready := ready != nil && ready.Status != metav1.ConditionTrue && ready.Reason != problem.Unsupported
	evidence := c.evidence(ctx, next, u)
	switch {
	case u.held != "" && u.changes:
		return NotKnown, fmt.Sprintf("It has a change to make for 1.%d, but %s.", u.to, u.held)
	case isUnready && c.isAsItIs(p):
		return NotKnown, fmt.Sprintf("It is not Ready (%s), so what runs may not be what was checked.", ready.Reason)
	case evidence == "":
		return NotKnown, fmt.Sprintf("Nothing says that it works on 1.%[1]d. If its makers do, add {version: \"1.%[1]d\"} to spec.kubernetes.", u.to)
	case u.changes:
		return Follows, fmt.Sprintf("A new revision starts %s; %s.", whenItStarts(p.Addon), evidence)
	}
	return NothingToDo, "It stays as it is; " + evidence + "."
}

func whenItStarts(addon *v1.Addon) string {
	when := []string{"once the control plane has moved"}
	for _, dependency := range addon.Spec.DependsOn {
		when = append(when, dependency.Name+" is Ready")
	}
	if freeze, _ := window.Freeze(addon, time.Now()); freeze != "" {
		when = append(when, "its freeze has ended")
	}
	if len(addon.Spec.Windows) > 0 {
		when = append(when, "a window is open")
	}
	return strings.Join(when, " and ")
}

// evidence says why the addon can be taken to work on the new version, and is empty if nothing does. That its chart renders is not enough.
func (c *Cluster) evidence(ctx context.Context, next *forecast, u upgrade) string {
	if _, byImage := u.checkImages(); byImage != "" {
		return byImage
	}
	if u.to <= apiversions.Newest() && !slices.ContainsFunc(u.after, mayRunProgram) {
		return "it runs no program, and its APIs are served"
	}
	if u.held != "" {
		return "" // The rest is about the spec, which is not what runs.
	}
	if entry := next.Spec.Entry(); entry.Version != "" {
		return fmt.Sprintf("spec.kubernetes has the entry %q", entry.Version)
	}
	addon := next.View.Addon
	archive, err := c.builder.Archive(ctx, next.Request, next.Inputs())
	switch {
	case err == nil && kubeversion.HasUpperBound(archive.KubeVersion):
		return fmt.Sprintf("its chart is for Kubernetes %q", archive.KubeVersion)
	case addon.Spec.Chart.IsBuiltin() && u.to <= apiversions.Tested:
		return fmt.Sprintf("its built-in chart is for Kubernetes up to 1.%d", apiversions.Tested)
	case u.to == u.from && meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionReady):
		return "it is Ready on this version"
	}
	return ""
}

// mayRunProgram is true of a custom resource too, from which an operator may make pods.
func mayRunProgram(m object.Manifest) bool {
	if m.IsCRD() {
		return false
	}
	return !apiversions.Builtin(m.APIVersion) || bytes.Contains(m.JSON, []byte(`"containers":`))
}
