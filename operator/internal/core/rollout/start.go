package rollout

import "ballast.sh/ballast/store/progress"

// noteStoredRevision starts the newest revision, which is stored before it is logged. One that was being uninstalled starts again if
// its Addon is back.
func noteStoredRevision(f Facts) Step {
	if f.Head == nil || f.Lost != nil {
		return Step{}
	}
	isNew := f.Head.Number > f.State.Revision
	isBack := f.State.Phase == progress.Deleting && !f.deleting()
	if !isNew && !isBack {
		return Step{}
	}
	return emit(started(f.Head, startOf(f)))
}

func startOf(f Facts) progress.Started {
	head := f.Head
	e := progress.Started{
		Revision: head.Number, Healthy: head.LastHealthy, Acknowledged: head.Requests, APIs: head.ClusterDigest, Signature: head.Signature,
	}
	e.Served = f.State.Served
	if !f.State.Phase.Before(progress.Checking) {
		e.Served = f.State.Revision
	}
	// It is not known how far an earlier Addon's revision had come. It may have been healthy for months, so it is not rolled back for
	// being slow to come up again.
	if f.State.Revision == 0 && head.UID != string(f.Addon.UID) {
		e.Healthy = nil
	}
	switch {
	case head.HasBaseline:
		e.Phase = progress.Baseline
		e.Baselines = knownBaselines(f)
	case hasPreHooks(f):
		e.Phase = progress.PreHooks
	default:
		e.Phase = progress.Applying
	}
	return e
}
