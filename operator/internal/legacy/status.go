package legacy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
)

// The phases of a legacy Addon.
const (
	Installing     = "Installing"
	Installed      = "Installed"
	InstallError   = "InstallAddonError"
	Uninstalling   = "Uninstalling"
	UninstallError = "UninstallAddonError"
)

// Status is a legacy Addon's.
type Status struct {
	Phase              string `json:"phase,omitempty"`
	Healthy            bool   `json:"healthy,omitempty"`
	Message            string `json:"message,omitempty"`
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
}

// Progress is how far a Ballast Addon has come with its spec.
type Progress int

// The kinds of progress.
const (
	Working Progress = iota
	Stalled
	// Unhealthy is installed, and not Ready any more.
	Unhealthy
	Ready
)

// ProgressOf reads a Ballast Addon's status, and says why if it is not Ready. A new value in a Secret
// bumps no generation, so secretVersion is the resourceVersion of the link's Secret, if it has one.
func ProgressOf(addon *v1.Addon, secretVersion string) (Progress, string) {
	if addon == nil {
		return Working, "the Ballast Addon has not been made yet"
	}
	ready := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionReady)
	stalled := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionStalled)
	switch {
	case ready == nil || !seen(addon, secretVersion):
		return Working, waitingFor(addon)
	case stalled != nil && stalled.Status == metav1.ConditionTrue:
		return Stalled, stalled.Message
	case ready.Status == metav1.ConditionTrue:
		return Ready, ""
	case ready.Reason == string(rollout.Unhealthy):
		return Unhealthy, ready.Message
	case addon.Suspended():
		return Working, waitingFor(addon)
	}
	return Working, ready.Message
}

func waitingFor(addon *v1.Addon) string {
	if addon.Suspended() {
		return fmt.Sprintf("the Ballast Addon %s is suspended", addon.Name)
	}
	return "waiting for the Ballast Addon " + addon.Name
}

// seen reports whether the status describes all that the bridge has written.
func seen(addon *v1.Addon, secretVersion string) bool {
	old := func(source v1.SourceStatus) bool {
		return secretVersion != "" && source.Name == SecretName(addon.Name) && source.ResourceVersion != secretVersion
	}
	return addon.Status.ObservedGeneration == addon.Generation && !slices.ContainsFunc(addon.Status.Sources, old) && !status.RetryPending(addon)
}

// Status returns what a member of the link should say. The fault is Desire's, if it had one.
func (l Link) Status(a Addon, secretVersion string, fault error) Status {
	progress, message := ProgressOf(l.Addon, secretVersion)
	s := Status{Phase: Installed, Healthy: progress == Ready, Message: message, ObservedGeneration: a.Generation}
	switch {
	case fault != nil:
		s.Phase = InstallError
		s.Message = fault.Error()
	case progress == Stalled:
		s.Phase = InstallError
		s.Message += l.kindOf(a).paramsIn(message)
	case progress == Working && a.installed() && !a.Deleting():
		return a.Status // taking an addon over must not set off the alerts that read this
	case progress == Working:
		s.Phase = Installing
	case progress == Ready && len(l.Ignored(a)) > 0:
		s.Message = "ignored: " + strings.Join(l.Ignored(a), ", ")
	}
	if a.Deleting() {
		return s.uninstalling()
	}
	return s
}

func (s Status) uninstalling() Status {
	phase := Uninstalling
	if s.Phase == InstallError {
		phase = UninstallError
	}
	s.Phase = phase
	s.Healthy = false
	return s
}

// Postponed returns what the driver should say while the cluster's upgrade holds a change back.
func (l Link) Postponed() Status {
	a := l.Driver
	progress, _ := ProgressOf(l.Addon, "")
	s := Status{Phase: Installing, Healthy: progress == Ready, ObservedGeneration: a.Generation,
		Message: "waiting while key upgrading of ConfigMap default/pmk is true"}
	if a.Deleting() {
		s.Phase = Uninstalling
	} else if a.installed() {
		return a.Status
	}
	return s
}

// Status returns what a stray should say.
func (s Stray) Status() Status {
	return Status{Phase: InstallError, Message: s.Reason.Error(), ObservedGeneration: s.Addon.Generation}
}

// paramsIn names the params behind the values that a chart's message mentions.
func (t Type) paramsIn(message string) string {
	var hints []string
	for _, name := range slices.Sorted(maps.Keys(t.Params)) {
		path := t.Params[name].Path
		if regexp.MustCompile(`(^|[^\w/.-]|\s\.)` + regexp.QuoteMeta(path) + `\b`).MatchString(message) {
			hints = append(hints, fmt.Sprintf("param %s sets %s", name, path))
		}
	}
	if len(hints) == 0 {
		return ""
	}
	return " (" + strings.Join(hints, "; ") + ")"
}
