package controller

import (
	"context"
	"encoding/base64"
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
)

// settleTime is how old a trial pod must be before its Events are read, and before one that has stopped is made again.
const settleTime = 5 * time.Second

// trialRunner makes and deletes the objects of the newest revision's trials.
type trialRunner struct{ scope }

// run makes whatever a trial lacks, and says how far its pod has come.
func (t trialRunner) run(ctx context.Context, plan trial.Plan) (result rollout.TrialRun) {
	var live *object.Live
	var err error
	for _, manifest := range plan.Objects {
		// kubectl drain refuses a pod that has no controller, and a disruption budget blocks every eviction if it has one without
		// a scale. A Deployment manages no pod directly, and a budget counts it just once. Any other workload would count the pod.
		var controller *object.Live
		if manifest.Is("Pod") && plan.Workload.Kind == "Deployment" {
			controller, err = t.session.Find(ctx, plan.Workload, true)
		}
		if err == nil {
			live, err = ensureTemporary(ctx, t.scope, manifest, controller)
		}
		if live == nil || err != nil {
			t.pollIn(rollout.LongRetry)
			result.Obstacle = failure(err)
			result.Detail = "has not been created"
			if err != nil {
				result.Detail += ": " + result.Problem.Message
			}
			return result
		}
	}
	pod := trial.Decode(live.JSON)
	result.Progress = trial.ProgressOf(&pod)
	settled := t.now.Sub(pod.CreationTimestamp.Time).Abs() >= settleTime
	switch result.Stage {
	case trial.Stopped:
		t.pollIn(settleTime)
		if settled {
			result.Obstacle = failure(deleteTemporary(ctx, t.session.View, []object.ID{live.ID}))
		}
	case trial.Starting:
		t.pollIn(settleTime)
		if settled {
			result.Progress = t.whyStarting(ctx, live, result.Progress)
		}
	}
	return result
}

// whyStarting finds the failures that the kubelet reports only in Events.
func (t trialRunner) whyStarting(ctx context.Context, pod *object.Live, progress trial.Progress) trial.Progress {
	events, _ := t.session.Client.Events(ctx, pod) // Without them, the pod has until the timeout.
	if cause, failed := trial.StartFailure(events, t.head.Masked); failed {
		return cause
	}
	return progress
}

// keepOutput copies the end of a trial pod's output into a Secret, since it may have anything in it.
func (t trialRunner) keepOutput(ctx context.Context, plan trial.Plan, container string) error {
	output, err := t.session.Client.Logs(ctx, plan.Pod().ID, container)
	if err == nil {
		id := plan.Output()
		_, err = ensureTemporary(ctx, t.scope, object.Manifest{ID: id}.With(field.Tree{
			"metadata": field.Tree{"name": id.Name, "namespace": id.Namespace},
			"data":     field.Tree{"output": base64.StdEncoding.EncodeToString(output)},
		}), nil)
	}
	return err
}

func (t trialRunner) clean(ctx context.Context, c rollout.CleanTrials) error {
	ids := slices.Clone(t.head.EarlierTrialObjects)
	if !c.Running {
		ids = append(ids, t.head.TrialObjects()...)
	}
	ids = slices.DeleteFunc(ids, func(id object.ID) bool { return c.KeepCopies && slices.Contains(t.head.CanaryCopies(), id) })
	for _, plan := range t.head.Trials {
		ids = slices.DeleteFunc(ids, func(id object.ID) bool { return c.KeepOutput && id == plan.Output() })
	}
	return deleteTemporary(ctx, t.session.View, ids)
}

// remains lists what the newest revision's trials, and any before them, may have left for the next revision to delete.
func (t trialRunner) remains(ctx context.Context) []object.ID {
	if t.head == nil {
		return nil
	}
	gone := func(id object.ID) bool {
		seen := t.session.Look(ctx, id)
		return seen.Presence != object.Present && !seen.WatchBroken
	}
	return append(slices.DeleteFunc(slices.Clone(t.head.EarlierTrialObjects), gone), t.head.TrialObjects()...)
}
