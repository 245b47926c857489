package rollout

import (
	"cmp"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/window"
)

// applyTogether is how far apart the edits of one kubectl apply may arrive. An Addon with dependencies or sources waits that long,
// and so does pruning.
const applyTogether = 2 * time.Second

// choose starts a new revision if one is called for, and returns what keeps it from starting.
func (d *decider) choose() Obstacle {
	if o, asked := d.rollBackOnRequest(); asked {
		return o
	}
	d.acceptRetry()
	if o := d.checkSpec(); !o.None() {
		return o
	}
	if d.Spec.Policy == "" && d.state.Signature.Policy != "" {
		d.emit(SignatureChanged{})
	}
	source, wanted := d.source()
	if !wanted {
		return cmp.Or(d.noChange(), Obstacle{Problem: d.Checks.Invalid})
	}
	backoff := d.Timers.next
	build := Build{Source: source, Again: backoff.isDue(d.Now)}
	if source == FromPolicy {
		return d.verifySignature(build)
	}
	d.reviewing = source == FromServer
	if o, closed := d.awaitOpening(build); closed {
		d.drafted = true
		return o
	}
	// A new server version or API seldom changes the render. So in that case the dependencies are awaited only after the render has
	// shown a change.
	if !d.reviewing {
		if o := d.awaitDependencies(); !o.None() {
			return o
		}
	}
	d.drafted = true
	built := d.do(build)
	if o := d.awaitSuspended(built); !o.None() {
		return o
	}
	switch {
	case built.Unneeded:
		d.verified()
		return d.noChange()
	case !built.None():
		return built.Obstacle
	}
	for _, await := range []func() Obstacle{d.awaitDependencies, d.awaitOtherChanges, d.awaitRunningHook} {
		if o := await(); !o.None() {
			return o
		}
	}
	return d.do(Start{Lenient: backoff.unanswered()}).Obstacle
}

// checkSpec returns what keeps any revision from being made from the spec.
func (d *decider) checkSpec() Obstacle {
	p := d.Spec.Problem
	if p != nil && p.Reason == problem.SourceMissing {
		// The source cannot be made before its namespace, and may be something that a dependency makes.
		if p.Object.Namespace == d.Addon.TargetNamespace() {
			if r := d.do(CreateNamespace{}); !r.None() {
				return r.Obstacle
			}
		}
		if d.Spec.BadDependency == nil {
			if o := d.awaitDependencies(); !o.None() {
				return o
			}
		}
	}
	switch badFreeze := window.ValidateFreeze(d.Addon); {
	case d.Spec.BadDependency != nil && !d.Spec.Reported && d.before(d.Spec.Since.Add(applyTogether)):
		return waitFor(ForDependencies)
	case p != nil:
		d.unknown = p.ReadFailed
		return Obstacle{Problem: p}
	case d.Spec.BadDependency != nil:
		return Obstacle{Problem: d.Spec.BadDependency}
	case badFreeze != nil && !d.overridden():
		return Obstacle{Problem: problem.New(problem.Terminal, problem.InvalidSpec, "%s", badFreeze)}
	case d.Lost != nil && d.state.Pending.Retry == "":
		return Obstacle{Problem: problem.New(problem.Terminal, problem.RevisionLost,
			"%s: restore it, or run addonctl retry %s, which renders again and keeps the live objects' generated values", d.Lost, d.Addon.Name)}
	}
	return Obstacle{}
}

// source says what the next revision is to be made from, if one is wanted.
func (d *decider) source() (source Source, wanted bool) {
	switch {
	case d.Head == nil || d.Lost != nil || d.state.Pending.Retry == v1.RetryRender:
		return FromSpec, true
	case d.state.Pending.Retry == v1.RetryStored, d.checksChanged():
		return FromFailed, true
	case !d.specChanged() && d.Spec.Policy != "" && d.Spec.Policy != d.state.Signature.Policy && d.Head.Restores == nil:
		return FromPolicy, true
	case !d.specChanged():
		return FromServer, d.serverChanged()
	case d.Head.Holds(d.Spec.Digests):
		return FromHold, true
	}
	return FromSpec, true
}

// checksChanged reports whether checks have kept the spec from going live, and are no longer the same.
func (d *decider) checksChanged() bool {
	return (d.Head.ByCheck || d.trialFailed() && d.Head.Restores == nil) && d.Head.ChecksDigest != ChecksDigest(&d.Addon.Spec)
}

// specChanged reports whether the Addon asks for something else than the newest revision was made for.
func (d *decider) specChanged() bool {
	switch {
	case d.Head == nil:
		return false
	case d.Spec.Problem != nil:
		return d.Addon.Generation != d.Head.Generation
	}
	return d.Spec.Inputs.Given(d.Head.Inputs, d.state.Mirror) != d.Head.Inputs
}

// serverChanged reports whether the chart may render otherwise now. New APIs wait for the
// rollout to end, since it may be what brings them.
func (d *decider) serverChanged() bool {
	if d.Head.APIs == nil || d.Head.Restores != nil || d.state.Failure != nil || d.Server.APIs == d.state.APIs {
		return false
	}
	return d.state.Phase == Complete || !d.state.Phase.Before(Waiting) && d.Server.Version != d.Head.KubeVersion
}

// verifySignature waits for no window and no dependency, since it changes nothing that runs.
func (d *decider) verifySignature(build Build) Obstacle {
	result := d.do(build)
	if result.None() {
		d.emit(SignatureChanged{Signature: result.Signature})
	}
	return result.Obstacle
}

func (d *decider) verified() {
	e := Verified{APIs: d.state.APIs, Mirror: d.Spec.Inputs.Repository}
	if d.reviewing {
		e, d.reviewing = Verified{APIs: d.Server.APIs, Mirror: d.state.Mirror}, false
	}
	if e.APIs != d.state.APIs || e.Mirror != d.state.Mirror {
		d.emit(e)
	}
}

func (d *decider) awaitDependencies() Obstacle {
	switch dependencies := d.Addon.Spec.DependsOn; {
	case len(dependencies) == 0:
		return Obstacle{}
	case d.before(d.Spec.Since.Add(applyTogether)):
		return Obstacle{Wait: Wait{Reason: ForAddon, Detail: dependencies[0].Name}}
	}
	return d.do(CheckDependencies{}).Obstacle
}

// awaitOtherChanges holds a revision back until the Addon and its sources have stood still for a moment. Half of a change, such as new
// values under the old chart, must not go live.
func (d *decider) awaitOtherChanges() Obstacle {
	hasSources := len(d.Addon.Spec.ValuesFrom) > 0 || d.Addon.Spec.Chart.From != nil
	if !hasSources || !d.before(d.Spec.Since.Add(applyTogether)) {
		return Obstacle{}
	}
	return waitFor(ForOtherChanges)
}
