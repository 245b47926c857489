package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/controller/survey"
	"ballast.sh/ballast/operator/internal/core/credential"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspect"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/store"
)

const (
	// fightingReversals is two round trips. That is one fewer than the operator waits for, since here a person is waiting and nobody is paged.
	fightingReversals = 3
	// These bound the memory of a long run.
	keptFindings  = 1000
	listedWriters = 8
	// listedSuspects is how many workloads are named for one manager.
	listedSuspects = 5
	// A survey of the cluster's workloads may take surveyTimeout, and is good for surveyLife.
	surveyTimeout = 30 * time.Second
	surveyLife    = 5 * time.Minute
	// moveIndent is the width of the time before a line.
	moveIndent = 10
)

type fieldKey struct {
	object v1.ObjectRef
	path   string
}

// findings are the fields that have gone back to an earlier value. It prints each move that matters as it takes it in.
type findings struct {
	client *kube.Client
	p      *output.Printer
	fields map[fieldKey]*Fight
	// cluster is the last survey, which was made for a fight in surveyedFor at surveyedAt.
	cluster     survey.Survey
	surveyedFor string
	surveyedAt  time.Time
}

func newFindings(client *kube.Client, p *output.Printer) *findings {
	return &findings{client: client, p: p, fields: map[fieldKey]*Fight{}}
}

func (all *findings) take(ctx context.Context, c change) {
	for _, move := range c.moves {
		before, after := c.before.Of(move.Path), c.after.Of(move.Path)
		key := fieldKey{object: c.id.ObjectRef, path: field.Format(move.Path)}
		shown := store.Change{Path: key.path, From: show(c.id, move.Path, move.From), To: show(c.id, move.Path, move.To)}
		reversed := after.Reversals > before.Reversals
		known := all.fields[key]
		// Once a fight has been named, more lines about it would only bury the next.
		isShown := reversed || c.named
		if isShown && !known.isFight() {
			all.p.Linef("%s  %s changed %s", all.p.Paint(output.Faint, c.at.Format(time.TimeOnly)), move.Manager, c.id)
			eventfmt.Change(all.p, moveIndent, shown, "")
		}
		if !reversed && after.Swings <= before.Swings {
			continue
		}
		if known == nil {
			known = all.add(key)
		}
		wasFight, writers := known.isFight(), len(known.Writers)
		known.count(move, shown, before, after, c.at)
		hasNewWriters := !wasFight || len(known.Writers) > writers
		if known.isFight() && hasNewWriters {
			all.announce(ctx, c, known)
		}
	}
}

// add makes room by forgetting the field that matters least.
func (all *findings) add(key fieldKey) *Fight {
	if len(all.fields) >= keptFindings {
		delete(all.fields, slices.MinFunc(slices.Collect(maps.Keys(all.fields)), func(a, b fieldKey) int {
			return cmp.Compare(all.fields[a].Reversals, all.fields[b].Reversals)
		}))
	}
	all.fields[key] = &Fight{Object: key.object, Path: key.path}
	return all.fields[key]
}

// show masks the values of a Secret, and whatever else looks like a credential: this output is made to be pasted into a ticket.
func show(id object.ID, path field.Path, value any) json.RawMessage {
	if credential.In(field.Name(path), value) {
		value = masker.Text(string(field.JSON(value)))
	}
	return masker.Value(id.ObjectRef, path, value)
}

func (f *Fight) isFight() bool { return f != nil && f.Reversals >= fightingReversals }

// count takes in a move that has put a value back.
func (f *Fight) count(move fight.Move, shown store.Change, before, after fight.Field, now time.Time) {
	f.Last = now
	if after.Reversals > before.Reversals {
		f.Reversals = max(f.Reversals, after.Reversals)
		f.PeriodSeconds = cmp.Or(after.Period().Round(time.Millisecond).Seconds(), f.PeriodSeconds)
		f.setValue(before.LastManager(), shown.From)
		f.setValue(move.Manager, shown.To)
		return
	}
	f.swing = &Swing{
		Object: f.Object, Path: f.Path, Manager: move.Manager, Values: []json.RawMessage{shown.From, shown.To}, Count: after.Swings,
		PeriodSeconds: after.Period().Round(time.Millisecond).Seconds(),
	}
}

func (f *Fight) setValue(manager string, value json.RawMessage) {
	i, found := slices.BinarySearchFunc(f.Writers, manager, func(w Writer, name string) int { return cmp.Compare(w.Manager, name) })
	if !found && len(f.Writers) >= listedWriters {
		return
	}
	if !found {
		f.Writers = slices.Insert(f.Writers, i, Writer{Manager: manager})
	}
	f.Writers[i].Value = value
}

// announce looks for the workloads behind a new fight. It does so now, so that the summary after Ctrl-C needs no request.
func (all *findings) announce(ctx context.Context, c change, f *Fight) {
	cluster := all.survey(ctx, c.id.Namespace)
	fought := suspect.Field{Object: f.Object, Resource: survey.Resource(all.client, c.id), Path: f.Path, Managers: f.managers()}
	for i, w := range f.Writers {
		suspects := cluster.Behind(w.Manager, fought)
		f.Writers[i].Workloads = append([]suspect.Suspect{}, suspects[:min(len(suspects), listedSuspects)]...)
		f.Writers[i].MoreWorkloads = max(len(suspects)-listedSuspects, 0)
	}
	f.RightsChecked = cluster.Rights != nil
	f.UnreadKinds = cluster.Unread
	f.resource = fought.Resource
	all.p.Linef("%s  %s", all.p.Paint(output.Faint, c.at.Format(time.TimeOnly)), all.p.Paint(output.Red, "Found a fight."))
	all.p.Paragraph(moveIndent, output.Plain, output.Text(fmt.Sprintf(
		"%s keep changing %s of %s back and forth. The summary will say who they are and what to do.",
		strings.Join(f.managers(), " and "), f.Path, f.Object)))
}

func (all *findings) survey(ctx context.Context, namespace string) survey.Survey {
	covers := all.cluster.Unread == nil || all.surveyedFor == namespace
	if !covers || time.Since(all.surveyedAt) > surveyLife {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), surveyTimeout)
		defer cancel()
		all.cluster = survey.Read(ctx, all.client, namespace)
		all.surveyedFor = namespace
		all.surveyedAt = time.Now()
	}
	return all.cluster
}

// all returns the fights and the swings, the busiest first.
func (all *findings) all() ([]Fight, []Swing) {
	fights, swings := []Fight{}, []Swing{}
	for _, f := range all.fields {
		switch {
		case f.isFight():
			f.Advice = advise(*f)
			fights = append(fights, *f)
		case f.swing != nil && f.swing.Count >= fightingReversals:
			swings = append(swings, *f.swing)
		}
	}
	slices.SortFunc(fights, func(a, b Fight) int {
		return cmp.Or(cmp.Compare(b.Reversals, a.Reversals), cmp.Compare(a.Object.String()+a.Path, b.Object.String()+b.Path))
	})
	slices.SortFunc(swings, func(a, b Swing) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Object.String()+a.Path, b.Object.String()+b.Path))
	})
	return fights, swings
}
