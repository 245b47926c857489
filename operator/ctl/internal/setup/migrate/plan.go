package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/legacy/bridge"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// Action is what a migration does with one legacy Addon.
type Action string

// The actions.
const (
	Adopt      Action = "Adopt"
	Install    Action = "Install"
	Update     Action = "Update"
	Uninstall  Action = "Uninstall"
	Done       Action = "Done"
	LeaveAlone Action = "LeaveAlone"
	Blocked    Action = "Blocked"
)

// Plan is what a migration would do.
type Plan struct {
	// StopsOperator is false once the old operator wants no pods.
	StopsOperator bool   `json:"stopsOperator"`
	Items         []Item `json:"items"`
	// Blockers must be put right first. While there are any, nothing is written.
	Blockers []string `json:"blockers,omitempty"`
}

// Item is the plan for one legacy Addon.
type Item struct {
	Legacy string `json:"legacy"`
	Type   string `json:"type"`
	Addon  string `json:"addon,omitempty"`
	Action Action `json:"action"`
	// Restarts is set if pods may be replaced.
	Restarts bool     `json:"restarts"`
	Notes    []string `json:"notes,omitempty"`
}

// Plan only reads.
func (m *Migration) Plan(ctx context.Context) (Plan, error) {
	w, err := m.read(ctx)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{StopsOperator: w.Operator.Replicas() > 0, Items: []Item{}}
	if plan.Blockers, err = m.blockers(ctx, w); err != nil {
		return Plan{}, err
	}
	for _, link := range w.Links {
		intent, err := m.bridge.Plan(ctx, w, link)
		if err != nil {
			return Plan{}, err
		}
		plan.addLink(link, intent)
	}
	for _, stray := range w.Strays {
		item := Item{Legacy: stray.Addon.Name, Type: stray.Addon.Type, Action: LeaveAlone, Notes: []string{stray.Reason.Error()}}
		if errors.Is(stray.Reason, legacy.ErrBadType) {
			item.Action = Blocked
			item.Notes = nil
			plan.Blockers = append(plan.Blockers, stray.Reason.Error())
		}
		plan.Items = append(plan.Items, item)
	}
	return plan, nil
}

func (m *Migration) blockers(ctx context.Context, w *bridge.World) (blockers []string, err error) {
	if w.Leaving {
		blockers = append(blockers, "the legacy CRD or namespace "+legacy.Namespace+" is missing or being deleted")
	}
	if record, err := w.Operator.Migration(); err != nil {
		blockers = append(blockers, err.Error())
	} else if record != nil && record.Undoing {
		blockers = append(blockers, "an undo is half done; finish it with `addonctl migrate --undo`")
	}
	// An operator that runs outside the cluster has no Deployment, and cannot be checked.
	operator, err := m.cluster.Operator(ctx)
	if operator != nil && operator.Status.AvailableReplicas == 0 {
		blockers = append(blockers, fmt.Sprintf("Deployment %s/%s has no pod available to take the addons over", operator.Namespace, operator.Name))
	}
	return blockers, err
}

func (p *Plan) addLink(link legacy.Link, intent bridge.Plan) {
	item := itemFor(link, intent)
	switch {
	case item.Action != Blocked:
	case intent.Postponed:
		p.Blockers = append(p.Blockers, link.Driver.Name+": the cluster is being upgraded (key upgrading of ConfigMap default/pmk)")
	default:
		p.Blockers = append(p.Blockers, fmt.Sprintf("%s: %v", link.Driver.Name, intent.Fault))
	}
	for _, member := range link.Members() {
		item.Legacy = member.Name
		item.Type = member.Type
		if ignored := link.Ignored(member); len(ignored) > 0 {
			item.Notes = append(item.Notes, "ignores "+strings.Join(ignored, ", "))
		}
		p.Items = append(p.Items, item)
		item.Notes = nil
	}
}

func itemFor(link legacy.Link, intent bridge.Plan) Item {
	item := Item{Addon: link.Name, Action: Done}
	switch {
	case link.Driver.Deleting() && link.Drives():
		item.Action = Uninstall
	case link.Driver.Deleting():
		item.Action = LeaveAlone
		item.Notes = []string{"it is being deleted; its objects stay"}
	case intent.Fault != nil || intent.Postponed:
		item.Action = Blocked
	case intent.Captured:
		item.Action = Adopt
		item.Notes = slices.Concat(describe(intent.Changes), changed(intent), intent.Kept)
		item.Restarts = len(intent.Changed) > 0 || slices.ContainsFunc(intent.Changes, replacesPods)
	case link.Addon == nil:
		item.Action = Install
		item.Restarts = true
		item.Notes = []string{"installs chart " + intent.Addon.Spec.Chart.Name + " over whatever has its objects' names"}
	case intent.Writes:
		item.Action = Update
		item.Restarts = true
		item.Notes = changed(intent)
	}
	return item
}

func replacesPods(change capture.Change) bool {
	return change.Restarts || change.Action == capture.Delete
}

func changed(intent bridge.Plan) []string {
	if len(intent.Changed) == 0 {
		return nil
	}
	return []string{"sets " + strings.Join(intent.Changed, ", ") + " from the legacy spec"}
}

// describe only counts the changes to labels and annotations, which would bury the others.
func describe(changes []capture.Change) (notes []string) {
	labelled := 0
	for _, change := range changes {
		paths := slices.DeleteFunc(slices.Clone(change.Paths), func(path string) bool { return strings.HasPrefix(path, ".metadata.") })
		if len(paths) < len(change.Paths) {
			labelled++
		}
		switch {
		case change.Action == capture.Create:
			notes = append(notes, "creates "+change.Object.String())
		case change.Action == capture.Delete:
			notes = append(notes, fmt.Sprintf("deletes %s once its successor is healthy", change.Object))
		case len(paths) > 0:
			notes = append(notes, fmt.Sprintf("changes %s: %s", change.Object, strings.Join(paths, ", ")))
		}
	}
	if labelled > 0 {
		notes = append(notes, fmt.Sprintf("sets the chart's labels or annotations on %d of the objects", labelled))
	}
	return notes
}
