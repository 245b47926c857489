package view

import (
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/status"
)

// ReasonNoOperator is the reason of a gate's Unknown while the operator is down.
const ReasonNoOperator = "NoOperator"

// Gate says what a pipeline asks of an addon beyond Ready. The zero Gate lets nothing pass that could not be verified.
type Gate struct {
	AllowUnverified bool
	// Strict also fails a contested field.
	Strict bool
}

// Judge returns the gate's verdict. A status that nobody keeps up to date can fail it, but can neither pass it nor be waited on.
func (g Gate) Judge(v View) Result {
	hopeful := v.State == output.Ready || v.State == output.Reconciling
	if hopeful && v.Operator == Down {
		return Result{output.Unknown, ReasonNoOperator, "no operator is running, so its status may be stale: " + v.Stale}
	}
	if v.State != output.Ready {
		return v.Result
	}
	if contested := status.Fights(v.addon.Status); g.Strict && contested != nil {
		return Result{output.Contested, "Contested", strings.Join(contested, "; ")}
	}
	if unverified := unverifiedChecks(v.addon.Status.Checks); !g.AllowUnverified && unverified != nil {
		return Result{output.Unverified, "Unverified", "could not verify " + strings.Join(unverified, "; ")}
	}
	return v.Result
}

// Warnings says what a gate lets pass, and someone should know of.
func (v View) Warnings() (warnings []string) {
	s := v.addon.Status
	for _, fight := range status.Fights(s) {
		warnings = append(warnings, "a field is contested: "+fight)
	}
	for _, cause := range unverifiedChecks(s.Checks) {
		warnings = append(warnings, "could not verify "+cause)
	}
	for _, suspended := range s.SuspendedObjects {
		warnings = append(warnings, suspended.Object.String()+" is suspended, and may differ from the spec")
	}
	return warnings
}
