// Package release moves addons forward: it sends requests to the operator, and waits until addons are ready.
// Requests, such as to suspend, retry or roll back, are annotations, so reapplying the spec does not undo them.
package release

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Request is one change to an Addon's annotations.
type Request struct {
	annotation string
	// value is nil to remove the annotation.
	value *string
	// also has more annotations to set or remove. exclusive is set if the value was made from the Addon's, which must not have changed.
	also      map[string]*string
	exclusive bool
	// unneeded is set if there is nothing to send, and only an answer to wait for.
	unneeded bool
	// Reason goes into history.
	Reason string
	// sameAs, if set, reports whether another value of the annotation asks for the same.
	sameAs func(value string) bool
	// ifGone, if set, is the answer when the Addon goes, for a request that lets it go.
	ifGone string
	// answer returns what to tell the user once the operator has acted, and "" until then.
	answer func(*v1.Addon) (string, error)
}

// Unneeded reports whether the addon is already in the requested state.
func (r Request) Unneeded() bool { return r.unneeded }

// Apply returns a copy of an Addon as it is once the request is made.
func (r Request) Apply(addon *v1.Addon) *v1.Addon {
	addon = addon.DeepCopy()
	for name, value := range r.annotations() {
		if value == nil {
			delete(addon.Annotations, name)
		} else {
			metav1.SetMetaDataAnnotation(&addon.ObjectMeta, name, *value)
		}
	}
	return addon
}

func (r Request) annotations() map[string]*string {
	all := map[string]*string{r.annotation: r.value}
	maps.Copy(all, r.also)
	return all
}

// Revert puts the annotation back as an Addon had it before the request.
func (r Request) Revert(ctx context.Context, conn *cluster.Conn, before *v1.Addon) error {
	back := Request{annotation: r.annotation}
	if value, set := before.Annotations[r.annotation]; set {
		back.value = &value
	}
	return back.annotate(ctx, conn, before)
}

// ifLetGo is the answer to a request that may let a deferred uninstall begin. That can be over before the request is seen acknowledged.
func ifLetGo(addon *v1.Addon) string {
	if addon.DeletionTimestamp == nil {
		return ""
	}
	return "Addon " + addon.Name + " was waiting to be uninstalled, and is now gone."
}

// Outcome is how a request ended.
type Outcome struct {
	Name         string `json:"name"`
	Acknowledged bool   `json:"acknowledged"`
	Revision     int64  `json:"revision"`
	Message      string `json:"message"`
	// Addon is as it was when the request was acknowledged.
	Addon *v1.Addon `json:"-"`
}

// Send makes the request and waits for the operator, unless the timeout is 0.
func (r Request) Send(ctx context.Context, conn *cluster.Conn, addon *v1.Addon,
	timeout time.Duration, stderr *output.Printer,
) (Outcome, error) {
	if r.unneeded && timeout == 0 {
		message := addon.Name + " is already in that state, so no request was sent."
		return Outcome{Name: addon.Name, Acknowledged: true, Revision: addon.Status.Revision, Message: message}, nil
	}
	if r.unneeded {
		return r.await(ctx, conn, addon.Name, timeout)
	}
	if err := r.annotate(ctx, conn, addon); err != nil {
		return Outcome{}, err
	}
	if freshness, _ := view.ReadFreshness(ctx, conn); freshness.SeemsDown() { // The request is sent, whatever this read meets.
		stderr.Warnf("%s. The request stays until an operator reads it.", freshness.Stale)
	}
	if timeout == 0 {
		return Outcome{Name: addon.Name, Revision: addon.Status.Revision, Message: "Sent the request for " + addon.Name + "."}, nil
	}
	return r.await(ctx, conn, addon.Name, timeout)
}

func (r Request) annotate(ctx context.Context, conn *cluster.Conn, addon *v1.Addon) error {
	annotations := r.annotations()
	annotations[author.RequestAnnotation] = new(author.Request(r.annotation, ptr.Deref(r.value, "")))
	// Someone who is not known, or gives no reason, must not inherit those of the request before.
	annotations[author.ActorAnnotation] = new(cmp.Or(conn.User(ctx), "addonctl"))
	annotations[author.ReasonAnnotation] = nil
	if r.Reason != "" {
		annotations[author.ReasonAnnotation] = &r.Reason
	}
	metadata := field.Tree{"uid": addon.UID, "annotations": annotations}
	if r.exclusive {
		metadata["resourceVersion"] = addon.ResourceVersion
	}
	patch := field.JSON(field.Tree{"metadata": metadata})
	_, err := conn.Addons.Patch(ctx, addon.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "addonctl"})
	if err != nil {
		return fmt.Errorf("setting %s on Addon %s: %w", r.annotation, addon.Name, err)
	}
	return nil
}

func (r Request) await(ctx context.Context, conn *cluster.Conn, name string, timeout time.Duration) (Outcome, error) {
	deadline, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var readErr error
	for deadline.Err() == nil {
		list, err := conn.AddonList(deadline)
		if deadline.Err() == nil {
			readErr = err
		}
		if err != nil {
			conn.AwaitChange(deadline, "")
			continue
		}
		if outcome, err := r.outcome(list.Items, name); outcome.Acknowledged || err != nil {
			return outcome, err
		}
		conn.AwaitChange(deadline, list.ResourceVersion)
	}
	switch {
	case ctx.Err() != nil:
		return Outcome{}, exit.Unknown.Errorf("interrupted; the request stays on Addon %s", name)
	case readErr != nil:
		return Outcome{}, fmt.Errorf("the request was sent, but its answer could not be read: %w", readErr)
	}
	return Outcome{}, exit.TimedOut.Errorf("the operator has not carried out the request in %s; "+
		"it stays on the Addon, and `addonctl status %s` shows its progress", timeout, name)
}

func (r Request) outcome(addons []v1.Addon, name string) (Outcome, error) {
	addon := cluster.Find(addons, name)
	if addon == nil && r.ifGone != "" {
		return Outcome{Name: name, Acknowledged: true, Message: r.ifGone}, nil
	}
	if addon == nil {
		return Outcome{}, exit.No.Errorf("Addon %s was deleted before the request was carried out", name)
	}
	message, err := r.answer(addon)
	if message == "" && err == nil && r.overwritten(addon) {
		err = exit.No.Errorf("someone changed %s on Addon %s before the request was carried out", r.annotation, name)
	}
	return Outcome{Name: name, Acknowledged: message != "", Revision: addon.Status.Revision, Message: message, Addon: addon}, err
}

func (r Request) overwritten(addon *v1.Addon) bool {
	value, present := addon.Annotations[r.annotation]
	if r.value == nil {
		return present && !r.exclusive
	}
	isEquivalent := r.sameAs != nil && r.sameAs(value)
	return !r.unneeded && value != *r.value && !isEquivalent
}

// newToken holds the time of the request, and a random suffix to tell apart requests made in the same second.
func newToken() string {
	return time.Now().UTC().Format("20060102T150405Z") + "-" + strings.ToLower(rand.Text()[:6])
}
