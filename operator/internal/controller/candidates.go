package controller

import (
	"context"
	"sync"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/survey"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspect"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/store"
)

const (
	// namedCandidates is how many workloads are named for one manager.
	namedCandidates = 3
	// surveyTimeout bounds how long the search holds up the addon's repairs. What has been read by then is used.
	surveyTimeout = 10 * time.Second
)

// candidateFinder returns a function that names the workloads behind the managers of a Contested event. It reads the cluster once, if it is
// ever called.
func candidateFinder(ctx context.Context, client *kube.Client) func(store.Event) store.Event {
	cluster := sync.OnceValue(func() survey.Survey {
		ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
		defer cancel()
		return survey.Read(ctx, client, "")
	})
	return func(event store.Event) store.Event {
		begun := event.Memo.Fights[0]
		ref := v1.ObjectRef(begun.Object)
		id, _, _ := client.APIs().Resolve(object.ID{ObjectRef: ref}) // The kind has just been seen. If it has gone, nobody may write it.
		fought := suspect.Field{Object: ref, Resource: survey.Resource(client, id), Path: begun.Path, Managers: begun.Managers}
		for _, manager := range begun.Managers {
			suspects := cluster().Behind(manager, fought)
			for _, s := range suspects[:min(len(suspects), namedCandidates)] {
				begun.Candidates = append(begun.Candidates, v1.Candidate{Manager: manager, Workload: s.Workload})
			}
		}
		return fight.Began(begun, event.Cause)
	}
}
