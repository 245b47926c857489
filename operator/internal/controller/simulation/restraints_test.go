package simulation

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/names"
)

// The windows are open for the first minute of every windowPeriod. A timed freeze or suspension lasts for aWhile.
const windowPeriod, aWhile, forEver = 10 * time.Minute, 100 * time.Second, 1000 * time.Hour

var windows = []v1.Window{{Schedule: "*/10 * * * *", Duration: metav1.Duration{Duration: time.Minute}}}

// restraints are the model's part about freezes and timed suspensions.
type restraints struct {
	frozenUntil, suspendedUntil, deploymentSuspendedUntil time.Time
	// overridden is set from a retry --now on.
	overridden bool
	// deletedInFreeze is set from such a deletion until the freeze is changed.
	deletedInFreeze bool
}

func (w *world) later(d time.Duration) time.Time { return w.clock.Now().Add(d).Truncate(time.Second) }

// tell has the operator's cache hear of a request, since it cannot be held to one before that.
func (a *addon) tell(key, value string) {
	a.onlyImage = ""
	a.annotate(key, value)
	a.watches.deliverAll()
}

func (a *addon) freeze(d time.Duration) {
	a.frozenUntil = a.later(d)
	a.deletedInFreeze = false
	if d == forEver {
		a.tell(v1.FreezeAnnotation, "true")
	} else {
		a.tell(v1.FreezeAnnotation, a.frozenUntil.Format(time.RFC3339))
	}
}

func (a *addon) switchFreeze() { a.freeze(pick(a.world, 0, aWhile, forEver)) }

func (a *addon) switchWindows() {
	a.editSpec(func(spec *v1.AddonSpec) {
		if spec.Windows == nil {
			spec.Windows = windows
		} else {
			spec.Windows = nil
		}
	})
	a.logf("the windows become %v", a.spec.Windows)
}

func (a *addon) retryNow() {
	a.overridden = true
	a.tell(v1.RetryAnnotation, a.unique("token")+names.NowSuffix)
}

// mayOverride is also true of an operator that has yet to hear that the Addon with the request is gone.
func (a *addon) mayOverride() bool {
	return a.overridden || a.overrideLost.since != 0 && !a.known(a.overrideLost)
}

func (a *addon) suspendForAWhile() {
	a.annotate(v1.SuspendAnnotation, "true")
	a.suspendedUntil = a.later(aWhile)
	a.tell(v1.SuspendUntilAnnotation, a.suspendedUntil.Format(time.RFC3339))
}

func (a *addon) suspendDeployment() {
	a.deploymentSuspendedUntil = a.later(aWhile)
	until := a.deploymentSuspendedUntil.Format(time.RFC3339)
	a.tell(v1.SuspendObjectsAnnotation, fmt.Sprintf(`[{"kind": "deployment", "name": %q, "until": %q}]`, a.name, until))
}

// restrained reports whether a change or a repair may have had to wait within the last minute.
func (a *addon) restrained() bool {
	recently := a.clock.Now().Add(-time.Minute)
	return a.spec.Windows != nil || a.frozenUntil.After(recently) || a.suspendedUntil.After(recently) || a.deploymentSuspendedUntil.After(recently)
}
