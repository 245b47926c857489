package controller

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// secondOpinionAfter is how long a probe pod may fail before another is tried on another node. One sick node says little of the cluster.
const secondOpinionAfter = 5 * time.Second

// watchProbes keeps every addon's probe Services, so that those which a crash has left are found. It returns nil if no probes are run.
func watchProbes(ctx context.Context, w World) *cache.Table[object.Live] {
	if w.Prober.Image == "" {
		return nil
	}
	kind := object.Core("Service", w.Prober.Namespace, "")
	return cache.NewTable(ctx, w.Source, cache.Spec[object.Live]{
		Selection: kube.Selection{Kind: kind, Labels: names.ProbeLabel},
		Reduce:    func(_ cache.Key, data []byte) (*object.Live, error) { return object.Read(kind, data) },
		Changed: func(_, next *object.Live) {
			if next != nil {
				w.Wake(next.Addon)
			}
		},
	})
}

// probeRunner runs an addon's probe pods for one reconcile. They stay for as long as each reconcile asks for them.
type probeRunner struct {
	cluster.Prober

	services *cache.Table[object.Live]
	watches  *watcher
	// wanted are the Services of the probes that were asked for.
	wanted []object.ID
}

func (p *probeRunner) serviceFor(addon *v1.Addon, round rollout.Round, opinion string) object.Manifest {
	return p.Service(string(addon.UID), round.ProbePod+" "+opinion)
}

// keep has a round's probes outlast this reconcile.
func (p *probeRunner) keep(addon *v1.Addon, round rollout.Round) {
	p.wanted = append(p.wanted, p.serviceFor(addon, round, "first").ID, p.serviceFor(addon, round, "second").ID)
}

// answer makes the round's probe if it is missing, and returns what that says. last is the answer before.
func (p *probeRunner) answer(ctx context.Context, s scope, c rollout.Ask, last check.Answer) check.Answer {
	if p.Image == "" {
		return check.Answer{Outcome: check.CannotAsk, Detail: "the operator has no --probe-image, as when it runs outside the cluster"}
	}
	answer, node := p.run(ctx, s, c, p.serviceFor(s.addon, c.Round, "first"), cluster.Placement{Node: c.Round.Node})
	answer.OnCanaryNode = c.Round.Node != ""
	if answer.Outcome == check.Right || answer.OnCanaryNode || node == "" {
		return answer
	}
	second := p.serviceFor(s.addon, c.Round, "second")
	hasLasted := last.Outcome != check.Right && s.now.Sub(last.Since) >= secondOpinionAfter
	if !hasLasted && s.session.Look(ctx, second.ID).Presence != object.Present {
		return answer
	}
	// While the second is starting, it is too soon to say.
	other, _ := p.run(ctx, s, c, second, cluster.Placement{Avoid: node})
	if other.Outcome == check.Right || other.Outcome == check.Pending {
		return other
	}
	return answer
}

// run returns one probe's answer, and its pod's node.
func (p *probeRunner) run(ctx context.Context, s scope, c rollout.Ask, manifest object.Manifest, where cluster.Placement) (check.Answer, string) {
	live, err := ensureTemporary(ctx, s, manifest, nil)
	if service := live; service != nil {
		// The Service is the pod's controller, so the pod goes with it, and kubectl drain does not refuse it.
		live, err = ensureTemporary(ctx, s, p.Pod(service, where), service)
	}
	if live == nil {
		if refusal := failure(err).Problem; refusal != nil && refusal.Grade > problem.Transient {
			return check.Answer{Outcome: check.CannotAsk, Detail: refusal.Message}, ""
		}
		return check.Answer{Running: true, Detail: "the probe pod cannot be created"}, ""
	}
	pod := trial.Decode(live.JSON)
	answer := cluster.ProbeAnswer(c.Probe.Name, &pod)
	if answer.Outcome == check.Pending && pod.Spec.NodeName != "" {
		answer = cluster.SandboxAnswer(c.Probe.Name, &pod, p.watches.events(ctx, live), answer)
	}
	return answer, pod.Spec.NodeName
}

// clean deletes the addon's probes that this reconcile has not asked for.
func (p *probeRunner) clean(ctx context.Context, s scope) {
	if p.services == nil {
		return
	}
	for _, service := range p.services.Values() {
		if service.Addon != s.addon.Name || service.Deleting || slices.Contains(p.wanted, service.ID) {
			continue
		}
		if s.session.Client.Delete(ctx, service.ID, service.UID, metav1.DeletePropagationBackground) != nil {
			s.pollIn(rollout.LongRetry)
		}
	}
}
