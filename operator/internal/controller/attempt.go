package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/candidate"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
)

const rendering = "fetching and rendering the chart"

// attempt is one go at a new revision. Its draft is built off the workers, so that a dead
// repository or a looping template holds up no repair, not even this addon's.
type attempt struct {
	// key says what it is for, and cluster which APIs it began with.
	key, cluster string
	cancel       context.CancelFunc
	built        chan struct{}
	draft        *candidate.Draft
	err          error
	// refusal is why the draft, or the want of one, led to no revision.
	refusal *problem.Problem
}

func (s *scratch) abandon() {
	if s.attempt != nil {
		s.attempt.cancel()
		s.attempt = nil
	}
}

// working reports whether an attempt has yet to give a verdict.
func (s *scratch) working() bool {
	return s.attempt != nil && !s.next.stalls(s.attempt.refusal)
}

// build returns the draft once it is built, and until then what there is to say.
func (p *pass) build(purpose string, build func(context.Context) (*candidate.Draft, error)) (*candidate.Draft, finding) {
	s, cluster := p.scratch, p.client.APIs().Digest
	key := fmt.Sprint(purpose, s.version, p.progress().Revision, p.phase().Before(revision.Waiting))
	if a := s.attempt; a != nil && a.key == key && a.refusal != nil {
		if a.cluster == cluster && (a.refusal.Grade == problem.Final || time.Now().Before(s.next.due)) {
			return nil, finding{problem: a.refusal}
		}
		// A refused draft is tried again as it is only after a passing fault: what it looked up may have changed.
		if a.draft == nil || a.cluster != cluster || a.refusal.Grade != problem.Passing {
			s.abandon()
		}
	}
	if s.attempt == nil || s.attempt.key != key {
		s.abandon()
		a := &attempt{key: key, cluster: cluster, built: make(chan struct{})}
		s.attempt, a.cancel = a, p.background(func(ctx context.Context) {
			a.draft, a.err = build(ctx)
			close(a.built)
			p.wake(p.addon.Name)
		})
	}
	select {
	case <-s.attempt.built:
		return s.attempt.draft, p.refuse(s.attempt.err)
	default:
		return nil, finding{waiting: rendering}
	}
}

func (p *pass) refuse(err error) finding {
	a, found := p.scratch.attempt, troubled(err)
	if found.problem != nil && found.problem.Reason == problem.KindNotServed && (p.cache.Discovering() || a.cluster != p.client.APIs().Digest) {
		found.problem = problem.New(problem.Passing, problem.Retrying, "%s", found.problem)
	}
	if a.refusal = found.problem; a.err != nil {
		a.draft = nil
	}
	return found
}

func (p *pass) startAttempt(ctx context.Context, draft *candidate.Draft) finding {
	if err := p.start(ctx, draft); err != nil {
		return p.refuse(err)
	}
	return finding{}
}

// standingStall returns the stall that the status already reports for these very inputs. It stands
// while they are tried again, so that neither a retry nor a restart writes a status.
func (p *pass) standingStall() *problem.Problem {
	stalled := meta.FindStatusCondition(p.addon.Status.Conditions, v1.ConditionStalled)
	if stalled == nil || !describes(p.addon, p.sources) || problem.BlamesDependency(stalled.Reason) || stalled.Reason == problem.RolledBack {
		return nil
	}
	if p.addon.Status.KubeVersion != p.client.APIs().Cluster.Version {
		return nil // another version may take what this one refused
	}
	return problem.New(problem.Final, stalled.Reason, "%s", stalled.Message)
}
