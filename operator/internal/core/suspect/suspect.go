// Package suspect finds the workloads that may be behind a field manager. The API server records only the manager's name, which is usually
// that of a program, and most operators are called "manager". So this weighs names, settings and rights, and says how sure it is.
package suspect

import (
	"cmp"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Confidence says how strong the evidence is. Only an audit log is proof.
type Confidence string

// The confidences.
const (
	// VeryLikely is for the only workload that fits the name, if it is also set up or allowed to write the object.
	VeryLikely Confidence = "very likely"
	// Likely is for the only workload that fits the name.
	Likely Confidence = "likely"
	// Possible is for one of several that fit, or one that only could have written.
	Possible Confidence = "possible"
)

// Cluster is what could be read of a cluster.
type Cluster struct {
	Workloads []Workload
	// Rights is nil if the roles and their bindings could not all be read.
	Rights *Rights
}

// Field is what is being fought over.
type Field struct {
	Object v1.ObjectRef
	// Resource is the plural that RBAC has for the object's kind.
	Resource string
	Path     string
	// Managers are the sides.
	Managers []string
}

// Suspect is a workload that may be behind a manager.
type Suspect struct {
	Workload       v1.ObjectRef `json:"workload"`
	ServiceAccount string       `json:"serviceAccount,omitempty"`
	Confidence     Confidence   `json:"confidence"`
	// Evidence has a clause for each reason.
	Evidence []string `json:"evidence"`
	// Autoscaler is set for one that targets the object.
	Autoscaler bool `json:"autoscaler,omitempty"`
}

// rank orders suspects. Lower is better.
type rank int

const (
	namedAndAimed rank = iota
	named
	unnamed
)

// Outside says what a manager is if that is not a workload, and otherwise returns "".
func Outside(manager string) string {
	switch {
	case field.IsKubectl(manager):
		return "kubectl, run by a person, a script or a pipeline"
	case manager == "helm":
		return "Helm, run by a person, a script or a pipeline"
	case slices.Contains([]string{"kube-controller-manager", "kube-apiserver", "kube-scheduler", "kubelet"}, manager):
		return "a part of Kubernetes itself"
	}
	return ""
}

// Behind lists the workloads that may be a manager of a field, the likeliest first.
func (c Cluster) Behind(manager string, f Field) []Suspect {
	var ranked [unnamed + 1][]Suspect
	for _, w := range c.Workloads {
		if s, r, suspected := c.weigh(w, manager, f); suspected {
			ranked[r] = append(ranked[r], s)
		}
	}
	for _, suspects := range ranked {
		slices.SortFunc(suspects, func(a, b Suspect) int { return cmp.Compare(a.Workload.String(), b.Workload.String()) })
	}
	best := ranked[namedAndAimed]
	if best == nil {
		best = ranked[named]
	}
	switch {
	case len(best) != 1:
	case best[0].Autoscaler, c.Rights != nil && !isGeneric(manager):
		best[0].Confidence = VeryLikely
	default:
		best[0].Confidence = Likely
	}
	// An image's entry point cannot be seen from outside, so any program could have a generic name.
	if best == nil || isGeneric(manager) {
		return append(best, ranked[unnamed]...)
	}
	return best
}

func (c Cluster) weigh(w Workload, manager string, f Field) (s Suspect, r rank, suspected bool) {
	s = Suspect{Workload: w.Ref, ServiceAccount: w.ServiceAccount, Confidence: Possible, Autoscaler: w.targets(f.Object)}
	if w.ServiceAccount == "" {
		s.Evidence = []string{"it targets this object, and " + manager + " acts for it"}
		return s, namedAndAimed, s.Autoscaler && f.isCount() && scalerManagers[w.Ref.Kind] == manager
	}
	resemblance := w.resemblance(manager)
	switch {
	case Outside(manager) != "":
		return s, unnamed, false
	case resemblance != "" && s.Autoscaler:
		r = namedAndAimed
		s.Evidence = []string{resemblance, "its arguments name this object"}
	case resemblance != "":
		r = named
		s.Evidence = []string{resemblance}
	case w.isKnownAsAnother(manager, f):
		return s, unnamed, false
	case c.Rights == nil:
		s.Evidence = []string{"it is named like a controller"}
		return s, unnamed, w.looksLikeController()
	default:
		r = unnamed
		s.Autoscaler = false
	}
	if c.Rights == nil {
		return s, r, true
	}
	s.Evidence = append(s.Evidence, fmt.Sprintf("its ServiceAccount %s may write this object", w.ServiceAccount))
	return s, r, c.Rights.mayWrite(w, f)
}

// isKnownAsAnother reports whether a workload writes under some other name than this manager's.
func (w Workload) isKnownAsAnother(manager string, f Field) bool {
	isOtherSide := func(other string) bool { return other != manager && !isGeneric(other) && w.resemblance(other) != "" }
	return w.Ref.Name == names.Operator || slices.ContainsFunc(f.Managers, isOtherSide)
}

func (f Field) isCount() bool { return f.Path == field.Format(object.Replicas) }
