package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store/progress"
)

// healthReader judges the newest revision's objects, as the watches have them.
type healthReader struct {
	scope

	rules   health.Rules
	known   *healthCache
	watches *watcher
}

// healthCache has what was costly to find out about one version of an object.
type healthCache struct {
	judged     map[object.ID]judgement
	exceptions map[object.ID]healthException
	// podless has the manifests that are known to ask for no pods.
	podless map[object.ID][]byte
	// workloads are by revision, and last as long as head is the newest. The store keeps only one revision of an addon decoded, and
	// that is to stay the newest.
	workloads map[int64]revisionWorkloads
	head      int64
}

type revisionWorkloads struct {
	manifests []object.Manifest
	found     bool
}

func newHealthCache() healthCache {
	return healthCache{judged: map[object.ID]judgement{}, exceptions: map[object.ID]healthException{}, podless: map[object.ID][]byte{}}
}

func (h healthReader) read(ctx context.Context, manifests []object.Manifest) []rollout.ObjectHealth {
	all := make([]rollout.ObjectHealth, len(manifests))
	for i, manifest := range manifests {
		o, err := h.healthOf(ctx, manifest)
		o.ID = manifest.ID
		if err != nil {
			o.Unknown = true
			o.Down = false
			h.pollIn(rollout.LongRetry)
		}
		mayBeSecret := h.head.Masked || manifest.Is("Secret")
		if o.Cause != "" && mayBeSecret {
			o.Cause = "its status says why, in words that may quote a secret"
		}
		all[i] = o
	}
	return all
}

// readWorkloads judges a revision's workloads. Once the newest revision is being applied, its manifests say which of them want pods.
func (h healthReader) readWorkloads(ctx context.Context, number int64) rollout.WorkloadList {
	if h.known.head != h.head.Number {
		h.known.head = h.head.Number
		h.known.workloads = map[int64]revisionWorkloads{}
	}
	listed, known := h.known.workloads[number]
	if !known {
		rev := h.revision(number)
		if rev == nil {
			return rollout.WorkloadList{Obstacle: rollout.Obstacle{Wait: rollout.Wait{Reason: rollout.ForRead, Detail: "an earlier revision"}}}
		}
		listed.manifests = slices.DeleteFunc(slices.Clone(rev.Objects), func(m object.Manifest) bool { return !m.IsWorkload() })
		listed.found = rev.IsFound()
		h.known.workloads[number] = listed
	}
	workloads := slices.Clone(listed.manifests)
	for i, earlier := range workloads {
		newer := slices.IndexFunc(h.head.Objects, func(m object.Manifest) bool { return m.ObjectRef == earlier.ObjectRef })
		if newer >= 0 && !h.state.Phase.Before(progress.Applying) {
			workloads[i] = h.head.Objects[newer]
		}
	}
	return rollout.WorkloadList{Workloads: h.read(ctx, workloads), Found: listed.found}
}

func (h healthReader) healthOf(ctx context.Context, manifest object.Manifest) (o rollout.ObjectHealth, err error) {
	if finished, failed := h.head.JobOutcome(manifest.ObjectRef, h.state); finished {
		if failed {
			o.Result = health.Result{Problem: "has failed", Failed: true}
		}
		return o, nil
	}
	var live *object.Live
	if h.session.Look(ctx, manifest.ID).Presence != object.KindNotServed {
		// The server is not asked again and again for what has been pruned.
		mayLackLabel := h.state.Phase != progress.Complete || !manifest.IsWorkload() || h.head.Has(manifest.ObjectRef)
		live, err = h.session.Find(ctx, manifest.ID, mayLackLabel)
	}
	if live == nil {
		o.Result = health.Result{Problem: "is missing", Down: manifest.IsWorkload()}
		return o, err
	}
	var ruled, excepted bool
	o.UID = live.UID
	o.Result, ruled = h.judge(live)
	switch {
	case ruled:
	case live.Scale != nil && live.Scale.Count == 0:
		o.ScaledToZero = true
		var autoscalers []ownership.Autoscaler
		autoscalers, err = h.session.Autoscalers(ctx, h.head, manifest.ID)
		count := live.Scale.Path
		if h.asksForPods(manifest, count) && !ownership.MayGoToZero(manifest.ID, count, h.session.Ignore, autoscalers) {
			o.Result = health.Result{Problem: "is scaled to 0", Down: true}
		}
	case !o.Healthy():
		if excepted, err = h.isException(ctx, live); excepted {
			o.Problem = ""
			o.Cause = ""
		}
	}
	return o, err
}

// asksForPods decodes a manifest that asks for none only once, since its object stays at 0 through every reconcile.
func (h healthReader) asksForPods(manifest object.Manifest, count field.Path) bool {
	if bytes.Equal(h.known.podless[manifest.ID], manifest.JSON) {
		return false
	}
	asks := ownership.AsksForPods(manifest, count)
	if !asks {
		h.known.podless[manifest.ID] = manifest.JSON
	}
	return asks
}

// judgement is what spec.healthCheckExprs say of one version of an object.
type judgement struct {
	version string
	result  health.Result
}

// judge returns an object's health, and whether that is by spec.healthCheckExprs. Each version is evaluated once.
func (h healthReader) judge(live *object.Live) (result health.Result, ruled bool) {
	rule, ruled := h.rules[schema.GroupKind{Group: live.Group, Kind: live.Kind}]
	if !ruled {
		return live.Health, false
	}
	if h.known.judged[live.ID].version != live.ResourceVersion {
		h.known.judged[live.ID] = judgement{version: live.ResourceVersion, result: rule.Judge(live.Tree(), live.Health)}
	}
	return h.known.judged[live.ID].result, true
}

// explain says why a pod, or the pods of a workload or a Job, do not run.
func (h healthReader) explain(ctx context.Context, id object.ID) string {
	seen := h.session.Look(ctx, id)
	if seen.Presence != object.Present {
		return ""
	}
	if id.Is("Pod") {
		var pod corev1.Pod
		_ = json.Unmarshal(seen.Object.JSON, &pod) // The server has validated it.
		return health.PodCause(pod.Status)
	}
	if !id.IsWorkload() && !id.IsJob() {
		return ""
	}
	pods, _ := h.watches.matching(ctx, id.Namespace, seen.Object.PodSelector()) // Without them, the message only lacks the cause.
	return health.Explain(seen.Object.Tree(), pods)
}

// confirm reads an object that holds a revision up, and waits if it may no longer do so.
func (h healthReader) confirm(ctx context.Context, id object.ID) rollout.Confirmation {
	wait := rollout.Wait{Reason: rollout.ForRead, Detail: id.String()}
	cached := h.session.Look(ctx, id).Object
	live, err := h.session.Read(ctx, id)
	var stopping int64
	if live != nil && live.IsDaemonSet() {
		// An old pod that a dead node never stops uses up maxUnavailable. A new one may be what has taken its node down.
		stopping, err = h.podsOnDeadNodes(ctx, live, func(pod *object.Live) bool { return pod.Deleting })
	}
	switch {
	case stopping > 0:
		return rollout.Confirmation{Obstacle: rollout.Obstacle{Wait: wait}, Blameless: true}
	case err != nil && h.session.Client.APIs().Serves(id): // A kind that never came cannot be read.
		return rollout.Confirmation{Obstacle: h.waitAndPoll(wait, rollout.LongRetry)}
	case h.hasImproved(cached, live) || h.recheckExceptions():
		return rollout.Confirmation{Obstacle: h.waitAndPoll(wait, rollout.ShortRetry)}
	}
	return rollout.Confirmation{}
}

// hasImproved reports whether the server has an object in better health than the cache had. Either may be nil.
func (h healthReader) hasImproved(cached, live *object.Live) bool {
	if live == nil {
		return false
	}
	now, _ := h.judge(live)
	if cached == nil {
		return now.Healthy()
	}
	was, _ := h.judge(cached)
	turnedHealthy := now.Healthy() && !was.Healthy()
	passesRule := was.FailedRule && !now.FailedRule
	return now.Ready > was.Ready || turnedHealthy || passesRule
}
