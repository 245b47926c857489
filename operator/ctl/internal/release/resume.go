package release

import (
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/store"
)

// PreviewResume prints the edits that resuming would undo, also for an addon that its spec suspends.
func PreviewResume(ctx context.Context, conn *cluster.Conn, addon *v1.Addon, patterns []store.Object, p *output.Printer) error {
	addon.Spec.Suspend = false
	r, err := Resume(addon, patterns)
	if err != nil {
		return err
	}
	return diff.PrintResume(ctx, conn, r.Apply(addon), p)
}

// AnnounceResume prints the edits that a request is about to undo. It only warns if it cannot,
// because a repository that is down must not keep an addon suspended.
func AnnounceResume(ctx context.Context, conn *cluster.Conn, addon *v1.Addon, r Request, out, warn *output.Printer) {
	if !addon.Suspended() && addon.Status.SuspendedObjects == nil {
		return
	}
	if err := diff.PrintResume(ctx, conn, r.Apply(addon), out); err != nil {
		warn.Warnf("%v", err)
	}
}
