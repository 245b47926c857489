package plan

import (
	"encoding/json"
	"fmt"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/throttle"
	"ballast.sh/ballast/store"
)

// deleted stands in a record's Drift for the whole object.
const deleted = "deleted"

func (p *planner) suspended() bool {
	return p.desired.Suspended != nil && p.desired.Suspended(p.manifest.ObjectRef)
}

func (p *planner) onlyReports() bool { return p.desired.Spec.Drift == v1.DriftReport || p.suspended() }

func (p *planner) whyOnlyReported() string {
	if p.desired.Spec.Drift == v1.DriftReport {
		return " spec.drift is Report, so it stays that way."
	}
	return " It is suspended, so it stays that way for now."
}

// content stands in for the fingerprint of a drifted object, whose edited fields Ballast no longer owns.
func (p *planner) content() string {
	digest := p.seen.Object.Content()
	return p.desired.Mask.Digest(digest[:])
}

// reportIsEarly reports whether edits come so fast that the next report has to wait, and will cover several.
func (p *planner) reportIsEarly() bool {
	return p.onlyReports() && p.waitsUntil(throttle.NextReport(p.record()))
}

// counted adds this look at an edit to a record, if edits are only reported.
func (p *planner) counted(record *store.Record) *store.Record {
	if p.onlyReports() && p.desired.Mode == Repair {
		record.Reports = throttle.ReportsInARow(p.record(), p.now) + 1
		record.ReportedAt = p.now.UTC()
	}
	return record
}

// drifted returns the record of an object that stays as someone has left it.
func (p *planner) drifted(uid, sent, seen string) *store.Record {
	return p.counted(&store.Record{Object: p.key, UID: uid, Sent: sent, Seen: seen, Revision: p.desired.Revision, Schema: p.record().Schema})
}

func (p *planner) reportDeleted(sent string) Step {
	if old := p.record(); old.Seen != deleted && !p.reportIsEarly() {
		record := p.drifted(old.UID, sent, deleted)
		record.Drift = []string{deleted}
		p.note(store.Event{
			Type: store.Drifted, Message: fmt.Sprintf("%s is gone.", p.manifest), Cause: "Someone deleted it." + p.whyOnlyReported(),
			Memo: store.Memo{Record: record},
		})
	}
	return Step{}
}

func (p *planner) reportEdited(sent string, changes []store.Change) Step {
	record := p.drifted(p.seen.Object.UID, sent, p.content())
	for _, change := range changes {
		record.Drift = append(record.Drift, change.Path)
	}
	values, _ := json.Marshal(changes) // the values in it are JSON already
	record.Reported = p.desired.Mask.Digest(values)
	if len(changes) == 0 || record.Reported == p.record().Reported {
		p.noteVerified(record)
		return Step{}
	}
	p.note(store.Event{
		Type: store.Drifted, Message: fmt.Sprintf("%s has drifted. A repair would make these changes.", p.manifest),
		Cause: blameManagers(changes) + p.whyOnlyReported(), Changes: changes, Author: author.OfChanges(changes), Memo: store.Memo{Record: record},
	})
	return Step{}
}

func (p *planner) noteVerified(record *store.Record) {
	p.note(store.Event{
		Type: store.Verified, Message: fmt.Sprintf("A dry run showed that %s needs no write.", p.manifest), Memo: store.Memo{Record: record},
	})
}
