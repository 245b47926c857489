package simulation

import (
	"bytes"
	"encoding/base64"
	"reflect"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store"
)

// write is one of the operator's, with the number of the reconcile that made it.
type write struct {
	id        object.ID
	reconcile int
}

func (a *addon) wantInLog(id object.ID) {
	a.unlogged = append(a.unlogged, write{id: id, reconcile: a.log.reconcile})
}

// checkLogIsAhead wants the addon's events on disk before its status says what came of them. Otherwise a crash would leave a log that
// agrees with the status about the revision, and lacks the rest.
func (a *addon) checkLogIsAhead(c change) {
	isOwn := func(e store.Event) bool { return e.Addon == a.name && e.Memo.Rollout.Event != nil }
	if !reflect.DeepEqual(c.old["status"], c.next["status"]) && !c.deletes() && slices.ContainsFunc(a.log.events[a.log.synced:], isOwn) {
		a.failf("its status is ahead of the log")
	}
}

// checkLog wants each write in the log, or a Gap after it, and no secret there.
func (w *world) checkLog() {
	for _, a := range w.addons {
		for _, write := range a.unlogged {
			if !a.logAccountsFor(write) {
				a.failf("the log has neither the write of %s nor a Gap", write.id)
			}
		}
		a.unlogged = nil
	}
	text := field.JSON(w.log.events[w.log.searched:])
	w.log.searched = w.log.synced
	for _, secret := range []string{"password-", base64.StdEncoding.EncodeToString([]byte("password-"))} {
		if bytes.Contains(text, []byte(secret)) {
			w.failf("the log has a password")
		}
	}
}

func (a *addon) logAccountsFor(write write) bool {
	for i, reconcile := range a.log.reconciles {
		switch e := &a.log.events[i]; {
		case reconcile < write.reconcile || e.Addon != a.name:
		case e.Type == store.Gap || e.Type == store.Deleted:
			return true
		case reconcile == write.reconcile && e.Object == store.Object(write.id.ObjectRef) && !e.Type.Bookkeeping():
			return true
		}
	}
	return false
}
