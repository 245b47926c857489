package simulation

import (
	"maps"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// model is what the simulation knows of an addon by itself, to hold the operator to. It comes from what users have asked, and from
// the writes that the server has seen. Nothing in it comes from the operator's log, its memory or status.phase.
type model struct {
	restraints

	// spec is the Addon's, or the last that it had.
	spec v1.AddonSpec
	// revisions are those that are stored, by the name of their Secret.
	revisions map[string]*revision
	// listed has each object that a revision has listed, for as long as the operator has to know of it.
	listed map[object.ID]bool
	// hookRuns has each run of a hook that was started.
	hookRuns map[string]bool
	// rolledOut has each image with which the Deployment has finished a rollout.
	rolledOut map[string]bool

	// autoscaled is set while the count is an autoscaler's.
	autoscaled bool
	// onlyImage, if set, is the one image that may be written: a rollback holds it, or someone has fixed it by hand and in the spec.
	onlyImage string
	// untried is the newest revision's image, until a trial pod has run it.
	untried string
	// inadmissible is the newest revision's image, if a dry run of its pod would have shown that admission refuses it.
	inadmissible string
	// passing is set from when the addon runs well, until something happens that lets a revision with bad answers stay. See notePassing.
	passing bool
	// checked is set while every revision since then has had the checks.
	checked bool
	// condemned has the number of each revision whose pods would fail a check that was passing.
	condemned map[int64]bool
	// adopted is the UID of the shared ConfigMap, from when it is taken from another addon until a spec drops it.
	adopted string
	// unread has each absent object whose read got no answer while the Addon had spec.adopt. The operator must take it for adopted.
	unread map[object.ID]bool
	// owedRevision is the revision that an acknowledged retry has to get past.
	owedRevision int64
	// unlogged lists the writes that the log has yet to be searched for.
	unlogged []write

	// goneAt is when the Addon was last deleted. forgottenAt is when the operator last lost track of how far a revision had come.
	goneAt, forgottenAt time.Time
	// These hold while the Addon is gone, is not Ready at its spec, and asks to adopt the shared ConfigMap.
	gone, unready, adopting spell
	// overrideLost begins when an Addon is deleted after a retry --now.
	overrideLost spell
}

func newModel() model {
	return model{
		revisions: map[string]*revision{}, listed: map[object.ID]bool{}, hookRuns: map[string]bool{}, rolledOut: map[string]bool{},
		condemned: map[int64]bool{}, unread: map[object.ID]bool{}, gone: spell{since: 1}, unready: spell{since: 1},
	}
}

func (m model) clone() model {
	m.revisions = maps.Clone(m.revisions)
	m.listed = maps.Clone(m.listed)
	m.hookRuns = maps.Clone(m.hookRuns)
	m.rolledOut = maps.Clone(m.rolledOut)
	m.condemned = maps.Clone(m.condemned)
	m.unread = maps.Clone(m.unread)
	m.unlogged = slices.Clone(m.unlogged)
	return m
}

// spell says since which of the server's versions something has been true, or is zero.
type spell struct{ since int }

func (s *spell) update(holds bool, version int) {
	if !holds {
		s.since = 0
	} else if s.since == 0 {
		s.since = version
	}
}

// known reports whether something is true, and has been for long enough that the operator's watches have told of it.
func (w *world) known(s spell) bool { return s.since != 0 && s.since <= w.watches.heard }

// change is one write. Either state may be nil.
type change struct {
	id        object.ID
	old, next field.Tree
}

func (c change) creates() bool { return c.old == nil }

func (c change) deletes() bool { return c.next == nil }

// witness brings the model up to date with a write, whoever has made it.
func (a *addon) witness(c change) {
	if c.id == a.deployment {
		a.witnessDeployment(c)
	}
	switch {
	case c.id == a.id || c.id == a.password:
		a.witnessAddon(c)
	case c.creates() && revisionOwner(c.next) == a.name:
		a.witnessRevision(c.id, readRevision(c.next))
	case c.deletes() && revisionOwner(c.old) == a.name:
		a.witnessRevisionGone(c.id)
	case c.id == sharedID && !c.creates() && labelOf(c.old) != a.name && labelOf(c.next) == a.name:
		a.adopted = uidOf(c.next)
	case c.id == a.deployment && c.deletes():
		a.autoscaled = false
	case c.id == a.deployment && isRolledOut(c.next):
		a.rolledOut[imageOf(c.next)] = true
	case c.id.Is("Pod") && isTrial(c.id) && hasNode(c.next):
		if imageOfPod(c.next) == a.untried && turnsReady(a.untried) {
			a.untried = ""
		}
	}
}

func isRolledOut(deployment field.Tree) bool {
	observed := field.At[int64](deployment, "status", "observedGeneration") == field.At[int64](deployment, "metadata", "generation")
	return observed && field.At[any](deployment, "status", "updatedReplicas") != nil
}

func (a *addon) witnessAddon(c change) {
	a.gone.update(!a.exists(), a.version)
	a.unready.update(!a.saysReadyAtItsSpec(), a.version)
	a.adopting.update(a.installed() && a.spec.Adopt && a.values().Shared, a.version)
	if c.deletes() {
		// A revision whose uninstall had begun starts again if its Addon comes back, since objects may be missing.
		if field.At[string](c.old, "status", "phase") == "Deleting" && len(a.revisions) > 0 {
			for run := range a.hookRuns {
				a.hookRuns[run] = false
			}
		}
		// Requests and restraints are annotations, so they go with the Addon.
		if a.overridden {
			a.overrideLost = spell{since: a.version}
		}
		a.restraints = restraints{}
		a.onlyImage = ""
		a.passing = false
		a.owedRevision = 0
		a.goneAt = a.clock.Now()
		a.forgottenAt = a.clock.Now()
		if len(a.revisions) == 0 {
			clear(a.listed)
		}
	}
}

func (a *addon) saysReadyAtItsSpec() bool {
	status := a.status()
	password := field.At[string](a.get(a.password), "metadata", "resourceVersion")
	sawPassword := slices.ContainsFunc(status.Sources, func(s v1.SourceStatus) bool { return s.ResourceVersion == password })
	requested := a.rollbackIsPending() || a.isPending(v1.RetryAnnotation, status.Acknowledged.Retry)
	return a.says(v1.ConditionReady) && status.ObservedGeneration == a.resource().Generation && sawPassword && !requested
}

func (a *addon) witnessRevision(secret object.ID, r *revision) {
	image := imageOf(r.object(a.deployment))
	a.untried = ""
	if len(r.Trials) > 0 && !a.hasRevisionWith(image) {
		a.untried = image
		a.excuseTrial()
	}
	a.inadmissible = ""
	// To undo an edit is a repair, though the image that comes back is one that admission refuses.
	onlyRepairs := image == imageOf(a.newest().object(a.deployment)) && !a.hasRevisionWith(a.image())
	if is(image, privileged) && !r.isRollback() && !onlyRepairs && a.admitsLiveTemplate() {
		a.inadmissible = image
	}
	a.witnessVerification(r)
	if !r.isRollback() && !r.lists(sharedID) {
		a.adopted = ""
	}
	r.stored.update(true, a.version)
	a.revisions[secret.Name] = r
	// What an adoption has found is the addon's only once revision 1 is stored.
	for _, stored := range a.revisions {
		isFirst := stored.Number == 0 && r.Number == 1
		isNew := stored == r && r.Number > 0
		if isFirst || isNew {
			for _, m := range stored.Objects {
				a.listed[m.ID] = true
			}
		}
	}
}

// admitsLiveTemplate reports whether a dry run of one of the Deployment's pods is sure to succeed.
func (a *addon) admitsLiveTemplate() bool {
	return a.image() != "" && !is(a.image(), privileged) && a.shortage != noQuota && !a.flaky
}

func (a *addon) hasRevisionWith(image string) bool {
	for _, r := range a.revisions {
		if imageOf(r.object(a.deployment)) == image {
			return true
		}
	}
	return false
}

// witnessRevisionGone notes what is orphaned when an addon's last revision goes: the objects of that revision, and after an hour
// with no Addon all the others too. The next Addon knows of none of them, unless its own chart has them.
func (a *addon) witnessRevisionGone(secret object.ID) {
	last := a.revisions[secret.Name]
	delete(a.revisions, secret.Name)
	if len(a.revisions) > 0 || a.isUninstalling() {
		return
	}
	expired := !a.exists() && a.clock.Since(a.goneAt) >= time.Hour
	maps.DeleteFunc(a.listed, func(id object.ID, _ bool) bool { return expired || last.lists(id) })
}

func (a *addon) isUninstalling() bool {
	return isDeleting(a.get(a.id)) && a.spec.DeletionPolicy == v1.DeletionDelete
}

// excuseTrial waives a trial for an addon that is down, since its fix must not wait, and after a retry --now.
func (a *addon) excuseTrial() {
	if a.mayOverride() || a.podsUnreachable || a.isDown() || !is(a.behaviour(a.liveImage()), good) {
		a.untried = ""
	}
}
