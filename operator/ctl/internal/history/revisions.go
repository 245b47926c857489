package history

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision"
)

// RevisionItem is one revision, without its objects.
type RevisionItem struct {
	Revision    int64             `json:"revision"`
	Current     bool              `json:"current,omitempty"`
	State       output.Verdict    `json:"state"`
	Created     time.Time         `json:"created,omitzero"`
	Operation   rollout.Operation `json:"operation,omitempty"`
	Restores    *int64            `json:"restores,omitempty"`
	Chart       v1.ChartStatus    `json:"chart,omitzero"`
	KubeVersion string            `json:"kubeVersion,omitempty"`
	Objects     int               `json:"objects"`
	// Cause says why the revision was made or, if it is Lost, why it cannot be read.
	Cause string `json:"cause"`
}

// ListRevisions returns an addon's revisions, oldest first.
func ListRevisions(stored *revision.Store, addon *v1.Addon) []RevisionItem {
	numbers := stored.Numbers(addon.Name)
	if current := addon.Status.Revision; current > 0 && !slices.Contains(numbers, current) {
		numbers = append(numbers, current)
	}
	items := make([]RevisionItem, len(numbers))
	// A revision's outcome is recorded in the revisions after it.
	outcomes := map[int64]output.Verdict{}
	for i, number := range slices.Backward(numbers) {
		rev, err := stored.Get(addon.Name, number)
		if err != nil {
			items[i] = RevisionItem{Revision: number, Current: number == addon.Status.Revision, State: output.Lost, Cause: err.Error()}
			continue
		}
		items[i] = RevisionItem{
			Revision: number, Current: number == addon.Status.Revision, State: revisionState(rev, addon.Status, outcomes[number]),
			Created: rev.Created, Operation: rev.Operation, Restores: rev.Restores,
			Chart: rev.Chart, KubeVersion: rev.KubeVersion, Objects: len(rev.Objects), Cause: rev.Cause,
		}
		if rev.LastHealthy != nil {
			outcomes[*rev.LastHealthy] = cmp.Or(outcomes[*rev.LastHealthy], output.Healthy)
		}
		if rev.Undoes != nil {
			outcomes[*rev.Undoes] = output.RolledBack
		}
	}
	return items
}

// GetRevision returns one revision. A number that is not stored is a usage error.
func GetRevision(stored *revision.Store, addon string, number int64) (*rollout.Revision, error) {
	if numbers := stored.Numbers(addon); !slices.Contains(numbers, number) {
		return nil, exit.Usage.Errorf("revision %d of %s is not stored; the stored ones are %v", number, addon, numbers)
	}
	return stored.Get(addon, number)
}

func revisionState(rev *rollout.Revision, status v1.AddonStatus, outcome output.Verdict) output.Verdict {
	switch {
	case rev.Operation == rollout.Found:
		return output.Found
	case rev.Number < status.Revision:
		return cmp.Or(outcome, output.Superseded)
	case status.HealthyRevision != nil && *status.HealthyRevision == rev.Number:
		return output.Healthy
	case rev.Number > status.Revision:
		return output.Progressing
	case status.Failure != nil, slices.ContainsFunc(status.Checks, view.CheckFails):
		return output.Failed
	}
	return output.Progressing
}

// PrintRevisions shows a table, in which a star marks the current revision.
func PrintRevisions(p *output.Printer, items []RevisionItem) {
	table := output.NewTable("REVISION", "CREATED", "STATE", "CHART", "CAUSE")
	for _, item := range items {
		number := strconv.FormatInt(item.Revision, 10)
		created := "-"
		cause := item.Cause
		if item.Current {
			number += " *"
		}
		if !item.Created.IsZero() {
			created = item.Created.Local().Format(time.DateTime)
		}
		if item.Restores != nil {
			cause = "Restores revision " + strconv.FormatInt(*item.Restores, 10) + ". " + cause
		}
		chart := cmp.Or(strings.TrimSpace(item.Chart.Name+" "+item.Chart.Version), "-")
		table.Row(number, created, string(item.State), chart, cause).Style(2, item.State.Style())
	}
	p.Table(table)
}
