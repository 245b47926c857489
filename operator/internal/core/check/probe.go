package check

import (
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store/progress"
)

// Probe is a check with one of its targets, such as the pods or the Service. Each probe has its own verdict.
type Probe struct {
	v1.Check

	Target v1.CheckTarget
	Digest string
	// Inherited is set if the last healthy revision had the check. Dropped is set if the newest revision no longer has it, and
	// Revision is then the healthy revision's number.
	Inherited, Dropped bool
	Revision           int64
	// Masked is set if what the check asks may be made from a secret.
	Masked bool
}

// Source is what an addon's probes are made from.
type Source struct {
	Spec  *v1.AddonSpec
	Chart Set
	// Earlier has the checks of the last healthy revision, and Revision is its number.
	Earlier  []v1.Check
	Revision int64
	// Objects are the newest revision's, and Namespace is its release's.
	Objects   []object.Manifest
	Namespace string
	Mask      mask.Masker
}

// Probes lists the probes of the addon's current checks, and then those of checks that only the last healthy revision had. One of the
// latter is left out if its Service or APIService is gone.
func (s Source) Probes() (probes []Probe) {
	digests := map[string]int{}
	for _, c := range s.Chart.With(s.Spec).Checks {
		p := s.probe(c)
		digests[p.Digest] = len(probes)
		probes = append(probes, p)
	}
	for _, c := range s.Earlier {
		p := s.probe(c)
		if i, same := digests[p.Digest]; same {
			probes[i].Inherited = true
		} else if s.outlivesRevision(c) {
			p.Inherited = true
			p.Dropped = true
			p.Revision = s.Revision
			digests[p.Digest] = len(probes)
			probes = append(probes, p)
		}
	}
	var all []Probe
	for _, p := range probes {
		for _, p.Target = range s.targets(p) {
			all = append(all, p)
		}
	}
	return all
}

// outlivesRevision reports whether a check that only the last healthy revision had is still asked.
func (s Source) outlivesRevision(c v1.Check) bool {
	if named(s.Spec.Checks, c.Name) || isSkippedWithCluster(s.Spec, c) || c.HelmTests != nil {
		return false
	}
	return fits(c, s.Objects, s.Namespace) == nil
}

func (s Source) probe(c v1.Check) Probe {
	question := c
	question.Every = nil
	question.Required = false
	return Probe{Check: c, Digest: s.Mask.Digest(field.JSON(question))[:8], Masked: s.Mask.Secrets != nil && !named(s.Spec.Checks, c.Name)}
}

func (s Source) targets(p Probe) []v1.CheckTarget {
	if !p.Direct() {
		return []v1.CheckTarget{""}
	}
	if service, found := p.Service(s.Objects, s.Namespace); found && DecodeService(service.JSON).Spec.ClusterIP == "None" {
		return []v1.CheckTarget{v1.TargetPods}
	}
	return []v1.CheckTarget{v1.TargetPods, v1.TargetService}
}

// Direct reports whether the operator asks the addon itself, over the network.
func (p Probe) Direct() bool { return p.DNS != nil || p.HTTP != nil }

// RunsPods reports whether the probe runs in a pod of its own. Such a probe has no baseline, and is run again only on request.
func (p Probe) RunsPods() bool { return p.Job != nil || p.HelmTests != nil }

// Is reports whether a status is this probe's.
func (p Probe) Is(status v1.CheckStatus) bool {
	return progress.SameCheck(status, v1.CheckStatus{Name: p.Name, Target: p.Target, Digest: p.Digest})
}

// StatusIn returns the probe's status from a list. One that is not there has no verdict yet.
func (p Probe) StatusIn(statuses []v1.CheckStatus) (status v1.CheckStatus) {
	if i := slices.IndexFunc(statuses, p.Is); i >= 0 {
		status = statuses[i]
	}
	status.Name = p.Name
	status.Target = p.Target
	status.Digest = p.Digest
	status.Revision = p.Revision
	status.Optional = p.Optional
	return status
}

// Title names a status for people: "check dns (pods)", or "the trial of Deployment kube-system/coredns".
func Title(status v1.CheckStatus) string {
	if status.Target == v1.TargetTrial {
		return "the trial of " + status.Name
	}
	title := "check " + status.Name
	if status.Revision != 0 {
		title += fmt.Sprintf(" of revision %d", status.Revision)
	}
	switch status.Target {
	case v1.TargetPods:
		title += " (pods)"
	case v1.TargetService:
		title += " (Service)"
	}
	return title
}

// Describe is a status's title, with its message if it has one.
func Describe(status v1.CheckStatus) string {
	if status.Message == "" {
		return Title(status)
	}
	return Title(status) + ": " + status.Message
}
