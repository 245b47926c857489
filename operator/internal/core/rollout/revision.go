package rollout

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// Operation is what a revision does, in the words of Helm's hooks.
type Operation string

// The operations. Found is revision 0: what was there before an adoption.
const (
	Install  Operation = "install"
	Upgrade  Operation = "upgrade"
	Rollback Operation = "rollback"
	Found    Operation = "found"
)

// Revision is one state of an addon. It does not change once it is stored, and serves repair, prune and
// rollback without the chart's repository or the log.
type Revision struct {
	Addon string `json:"addon"`
	// UID is the Addon's.
	UID       string    `json:"uid"`
	Number    int64     `json:"number"`
	Created   time.Time `json:"created"`
	Operation Operation `json:"operation"`
	// Cause is a sentence on why the revision was made.
	Cause string `json:"cause"`
	// Author is who caused it. Claims are the reason and the commit that the Addon's annotations gave then.
	Author store.Author `json:"author,omitzero"`
	Claims store.Author `json:"claims,omitzero"`
	// Inputs, Generation and Requests are what the Addon asked for then. For a rollback
	// they are not what was rendered.
	Inputs     Inputs      `json:"inputs"`
	Generation int64       `json:"generation"`
	Requests   v1.Requests `json:"requests,omitzero"`

	Render

	// Key is the addon's key for digests.
	Key []byte `json:"key"`
	// Masked is set if this revision, or any that came before, has had secrets outside its Secrets.
	Masked bool `json:"masked,omitempty"`
	// Hidden then says which values to mask: those in its own Secrets field, and those of earlier revisions. If it is nil, every
	// string is masked.
	Hidden *mask.Secrets `json:"hidden,omitempty"`
	// FormerWords are digests of the public words that only the revisions before this one have.
	FormerWords []string `json:"formerWords,omitempty"`
	// Unknown, in a draft, has the live objects that it takes over. They may hold secrets anywhere.
	Unknown []object.Manifest `json:"-"`
	// Base is the revision that stays in repair until this one is applied.
	Base *int64 `json:"base,omitempty"`
	// LastHealthy is the last revision before this one that became healthy.
	LastHealthy *int64 `json:"lastHealthy,omitempty"`
	// Leftovers are the objects to prune once this revision is healthy.
	Leftovers []Leftover `json:"leftovers,omitempty"`
	// Adopted lists the objects that an upgrade has taken over. They were there before it, so a rollback does not delete them.
	Adopted []v1.ObjectRef `json:"adopted,omitempty"`
	// PrunedServices has the last addresses of the Services that this revision or an earlier one prunes, in case they are made again.
	PrunedServices []object.Manifest `json:"prunedServices,omitempty"`
	// PrunedWebhooks has the same for the CA bundles of webhooks, in case a rollback brings them back.
	PrunedWebhooks []object.Manifest `json:"prunedWebhooks,omitempty"`
	// DropsDeadWebhook is set if a leftover webhook could not be asked about the new pods.
	DropsDeadWebhook bool `json:"dropsDeadWebhook,omitempty"`
	// Vacated lists the objects that this revision changes, and that had been deleted when it was made. Base's repairs leave them absent.
	Vacated []v1.ObjectRef `json:"vacated,omitempty"`
	// Selectors are those of adopted workloads, which every later revision keeps.
	Selectors []Selector `json:"selectors,omitempty"`
	// RetiresHelm is set until Helm's record of the release has been deleted.
	RetiresHelm bool `json:"retiresHelm,omitempty"`
	// HelmStorage is the namespace of that record, if it is not the addon's.
	HelmStorage string `json:"helmStorage,omitempty"`
	// Restores is the revision that a rollback copies, and Undoes the one that it leaves.
	Restores *int64 `json:"restores,omitempty"`
	Undoes   *int64 `json:"undoes,omitempty"`
	// Hold has the inputs that a rollback undid, as they were then. It lasts until one of them changes.
	// Without any, it lasts until any input changes.
	Hold Digests `json:"hold,omitempty"`
	// Serving lists the workloads that had ready pods when this revision was made, and that it could harm.
	Serving []Serving `json:"serving,omitempty"`
	// ShortOfPods has the UIDs of the workloads that lacked ready pods by then. If their pods crash, this revision may not be the cause.
	ShortOfPods []string `json:"shortOfPods,omitempty"`
	// SucceededJobs are the Jobs with a TTL that an earlier revision has run, and that have not changed since.
	SucceededJobs []v1.ObjectRef `json:"succeededJobs,omitempty"`
	// FailedJobs has the UIDs of the Jobs that had failed by then. They are run again.
	FailedJobs []string `json:"failedJobs,omitempty"`
	// EarlierHooks are hooks of earlier revisions that may be running. A rollback does not wait for one, and the previous revision can
	// start one while it is not yet known whether this revision was stored.
	EarlierHooks []object.ID `json:"earlierHooks,omitempty"`
	// Recheck is set if the dry run met a refusal that a pre-hook may remove.
	Recheck bool `json:"recheck,omitempty"`

	// HasBaseline is set if the revision starts by asking the checks of what runs.
	HasBaseline bool `json:"hasBaseline,omitempty"`
	// EarlierChecks are those of the last healthy revision.
	EarlierChecks []v1.Check `json:"earlierChecks,omitempty"`
	// Trials are run in order. EarlierTrialObjects are those that earlier revisions' trials and canaries may have left.
	Trials              []trial.Plan `json:"trials,omitempty"`
	EarlierTrialObjects []object.ID  `json:"earlierTrialObjects,omitempty"`
	// Critical is set if the revision can harm more than its own pods. Canaries are run in order.
	Critical *Critical     `json:"critical,omitempty"`
	Canaries []canary.Plan `json:"canaries,omitempty"`
	// EarlierCanaries are those that could not be withdrawn before this rollback was stored. Applying it ends them too.
	EarlierCanaries []canary.Plan `json:"earlierCanaries,omitempty"`
	// ChecksDigest is the spec's, from when the revision was made. ByCheck is set on a rollback that a check has caused.
	ChecksDigest string `json:"checksDigest,omitempty"`
	ByCheck      bool   `json:"byCheck,omitempty"`

	// checks are those that the chart brings.
	checks      check.Set
	autoscalers []ownership.Autoscaler
	// expiring lists the Jobs that have a TTL.
	expiring   []v1.ObjectRef
	appVersion string
	vocabulary *mask.Vocabulary
}

// Serving is a workload, and how many of its pods were ready.
type Serving struct {
	UID   string `json:"uid"`
	Ready int64  `json:"ready"`
}

// Selector is a workload's spec.selector.
type Selector struct {
	Object   v1.ObjectRef `json:"object"`
	Selector field.Tree   `json:"selector"`
}

// Autoscalers lists those in the render.
func (r *Revision) Autoscalers() []ownership.Autoscaler { return r.autoscalers }

// AppVersion is the chart's, unless the container or the image that has the chart's name is of another version.
func (r *Revision) AppVersion() string { return r.appVersion }

// Index computes the revision's unexported fields, which are not stored. Call it once the revision is decoded.
func (r *Revision) Index() {
	r.indexMask()
	r.autoscalers = nil
	r.expiring = nil
	r.appVersion = r.Chart.AppVersion
	r.checks, _ = check.FromChart(r.Objects) // A draft with a fault in them is refused.
	for _, manifest := range r.Objects {
		r.autoscalers = append(r.autoscalers, ownership.AutoscalersIn(manifest.ID, manifest.JSON)...)
		if manifest.IsJob() && field.Has(manifest.Tree(), object.TTL) {
			r.expiring = append(r.expiring, manifest.ObjectRef)
		}
		if manifest.Group == "apps" && r.appVersion != "" {
			r.findAppVersion(manifest)
		}
	}
}

func (r *Revision) findAppVersion(workload object.Manifest) {
	for _, container := range field.At[[]any](workload.Tree(), "spec", "template", "spec", "containers") {
		image, _, _ := strings.Cut(field.At[string](container, "image"), "@")
		program, tag, tagged := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
		isMain := program == r.Chart.Name || field.At[string](container, "name") == r.Chart.Name
		switch {
		case !isMain || !tagged || strings.Contains(tag, strings.TrimPrefix(r.Chart.AppVersion, "v")):
		case r.Secret:
			r.appVersion = "" // The tag may come from a secret value.
		default:
			r.appVersion = strings.TrimPrefix(tag, "v")
		}
	}
}

// NoteLive adds a live object to FailedJobs, Serving or ShortOfPods, if it belongs there. last is the previous revision if that was
// applied, and otherwise nil.
func (r *Revision) NoteLive(manifest object.Manifest, live *object.Live, last *Revision) {
	changed := func(m object.Manifest) bool {
		return last == nil || !slices.ContainsFunc(last.Objects, func(old object.Manifest) bool { return bytes.Equal(old.JSON, m.JSON) })
	}
	if live.Health.Ready < live.Health.Desired {
		r.ShortOfPods = append(r.ShortOfPods, live.UID)
	}
	switch {
	case manifest.IsJob() && live.Health.Failed:
		r.FailedJobs = append(r.FailedJobs, live.UID)
	case live.Health.Ready == 0:
	case changed(manifest) || slices.ContainsFunc(r.Objects, func(m object.Manifest) bool { return !m.IsWorkload() && changed(m) }):
		r.Serving = append(r.Serving, Serving{UID: live.UID, Ready: live.Health.Ready})
	}
}

// After returns a copy of a draft that follows an earlier revision, which may be nil. It carries over the key, the masking and the
// objects to prune. state is the earlier revision's.
func (r *Revision) After(earlier *Revision, state progress.State) *Revision {
	next, phase := *r, state.Phase
	next.Index()
	next.maskAfter(earlier, phase)
	next.Unknown = nil
	next.EarlierHooks = nil
	if earlier == nil {
		next.Key = []byte(rand.Text())
		return &next
	}
	next.Key = earlier.Key
	next.EarlierHooks = earlier.BlockingHooks()
	switch {
	case earlier.Operation == Found:
		return &next // its leftovers need their UIDs, so the adoption has listed them
	case phase.Before(progress.Applying):
		next.Base = earlier.Base
	case !phase.Applies():
		next.Base = new(earlier.Number) // A pointer into the earlier revision would keep all of it in memory.
	}
	next.SucceededJobs = next.unchangedJobs(earlier, state)
	next.Leftovers = slices.Clone(r.Leftovers)
	if phase != progress.Complete || state.Pending.Prune {
		next.Leftovers = append(next.Leftovers, earlier.Leftovers...)
	}
	if phase != progress.Complete {
		restoresFound := r.Restores != nil && *r.Restores == 0
		next.RetiresHelm = earlier.RetiresHelm && !restoresFound
		next.HelmStorage = earlier.HelmStorage
	}
	next.noteDropped(earlier)
	next.Leftovers = slices.DeleteFunc(next.Leftovers, func(l Leftover) bool { return next.Has(l.ObjectRef) })
	return &next
}
