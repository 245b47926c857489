package ownership

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store"
)

// Yield is a field that is left to someone else.
type Yield struct {
	Path       field.Path
	To, Reason string
}

// Evidence is all that decides which of one object's fields are yielded.
type Evidence struct {
	Manifest object.Manifest
	// Live is the object, or its last known state, or nil.
	Live        *object.Live
	Rules       []Rule
	Autoscalers []Autoscaler
	// Incomplete is set when there may be autoscalers that could not be read.
	Incomplete bool
	// Before is what has been yielded so far.
	Before []store.Yield
	// NewRevision is set while a revision is being applied, and Rollback if that restores an earlier one.
	NewRevision, Rollback bool
	// Previous returns the manifest that the new revision replaces, or nil.
	Previous func() field.Tree
	// Migration is set if the object comes from the old operator.
	Migration bool
}

// Yields lists the fields to leave alone. The first evidence for a field names its owner.
func (e Evidence) Yields() []Yield {
	var yields []Yield
	for _, source := range []func() []Yield{e.ignored, e.filled, e.enlarged, e.targeted, e.remembered, e.scaled} {
		for _, yield := range source() {
			if !slices.ContainsFunc(yields, func(y Yield) bool { return y.Path.Equals(yield.Path) }) {
				yields = append(yields, yield)
			}
		}
	}
	return yields
}

func (e Evidence) ignored() (yields []Yield) {
	rendered := sync.OnceValue(e.Manifest.Tree)
	live := sync.OnceValue(func() field.Tree { return e.Live.Tree() })
	for _, path := range IgnoredPaths(e.Rules, e.Manifest.ObjectRef) {
		isLive := e.Live != nil && field.Has(live(), path)
		if isLive || field.Has(rendered(), path) {
			yields = append(yields, Yield{path, "anyone", Ignored})
		}
	}
	return yields
}

func (e Evidence) targeted() (yields []Yield) {
	for _, autoscaler := range e.Autoscalers {
		if !autoscaler.Targets(e.Manifest.ObjectRef) {
			continue
		}
		for _, path := range e.pathsOf(autoscaler) {
			yields = append(yields, Yield{path, autoscaler.Self.String(), autoscaler.Reason})
		}
	}
	rank := func(y Yield) int { return slices.Index([]string{ScaledObject, HPA, ProportionalAutoscaler}, y.Reason) }
	slices.SortStableFunc(yields, func(a, b Yield) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.To, b.To)) })
	return yields
}

func (e Evidence) pathsOf(autoscaler Autoscaler) (paths []field.Path) {
	switch {
	case autoscaler.Path != nil:
		return []field.Path{autoscaler.Path}
	case autoscaler.Reason != VerticalAutoscaler:
		return []field.Path{object.Replicas}
	}
	for _, container := range field.At[[]any](e.Manifest.Tree(), "spec", "template", "spec", "containers") {
		if name := field.At[string](container, "name"); autoscaler.Container == "" || autoscaler.Container == name {
			paths = append(paths, fieldpath.MakePathOrDie("spec", "template", "spec", "containers",
				fieldpath.KeyByFields("name", name), "resources"))
		}
	}
	return paths
}

// Evident reports whether a yield for this reason need not be remembered, since the spec or the live object shows it each time.
func Evident(reason string) bool {
	return reason == Ignored || reason == Placeholder || reason == Grown
}

// remembered keeps a field whose autoscaler has gone, until a revision that sets it takes it back.
func (e Evidence) remembered() (yields []Yield) {
	for _, before := range e.Before {
		path, err := field.Parse(before.Path)
		switch {
		case err != nil || Evident(before.Reason) || before.Reason == Shared || e.scaledSince(before):
		case e.NewRevision && before.To == field.Unknown && e.agreesWithChart():
		case e.Incomplete, e.Live == nil && before.Reason == ScaleSubresource, e.stillScaledBy(before):
			yields = append(yields, Yield{path, before.To, before.Reason})
		case !e.NewRevision || !field.Has(e.Manifest.Tree(), path):
			yields = append(yields, Yield{path, before.To, Lapsed})
		}
	}
	return yields
}

// stillScaledBy keeps a yield to a writer of the scale subresource in two cases that scaled misses: the writer has scaled to zero, or
// Ballast has recreated the workload with the writer's count.
func (e Evidence) stillScaledBy(before store.Yield) bool {
	return before.Reason == ScaleSubresource && e.Live != nil && e.Live.Scale != nil && !field.IsKubectl(e.Live.Scale.Manager)
}

// scaledSince reports whether the scale subresource has been written since a yield lapsed.
// The entry that a departed HPA leaves behind is no evidence.
func (e Evidence) scaledSince(before store.Yield) bool {
	if !e.scaledByOther() || before.Path != field.Format(e.Live.Scale.Path) {
		return false
	}
	moved := before.Last.To != nil && string(before.Last.To) != strconv.FormatInt(e.Live.Scale.Count, 10)
	return before.Reason == Lapsed && moved
}

func (e Evidence) scaled() []Yield {
	if !e.scaledByOther() {
		return nil
	}
	path := e.Live.Scale.Path
	for _, before := range e.Before {
		if before.Path == field.Format(path) && before.Reason != Ignored && !e.scaledSince(before) {
			return nil
		}
	}
	return []Yield{{path, e.Live.Scale.Manager, ScaleSubresource}}
}

func (e Evidence) scaledByOther() bool {
	if e.Live == nil || e.Live.Scale == nil {
		return false
	}
	scale := e.Live.Scale
	if scale.Anonymous {
		return scale.Count > 0 && !e.agreesWithChart()
	}
	return scale.Subresource && scale.Count > 0 && !field.IsKubectl(scale.Manager)
}

// agreesWithChart reports whether the chart sets the count that is live. Applying that overwrites nothing, and gives the count an owner,
// so that the server names whoever scales it next.
func (e Evidence) agreesWithChart() bool {
	if e.Live == nil || e.Live.Scale == nil {
		return false
	}
	count, _ := field.Get(e.Manifest.Tree(), e.Live.Scale.Path)
	return count == e.Live.Scale.Count
}
