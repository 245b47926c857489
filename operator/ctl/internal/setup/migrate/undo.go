package migrate

import (
	"context"
	"slices"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/legacy/bridge"
)

// undoStep is one step of an undo. It does nothing if it has been done.
type undoStep func(context.Context, *bridge.World, *legacy.Migration) (waiting string, err error)

// Undo gives the addons back to the old operator. With keepObjects it needs nothing of Ballast's operator.
func (m *Migration) Undo(ctx context.Context, keepObjects bool) error {
	needed := false
	err := m.until(ctx, func(w *bridge.World) (_ string, err error) {
		needed, err = m.holdBridge(ctx, w)
		return "", err
	})
	if err != nil {
		return err
	}
	if !needed {
		m.out.Linef("The old operator runs and Ballast manages none of its addons, so there is nothing to undo.")
		return nil
	}
	steps := []undoStep{m.rollBack, m.deleteAddons, m.removeLabels, m.restoreStatus, m.startOperator}
	if keepObjects {
		steps = steps[1:]
	}
	for _, step := range steps {
		if err := m.until(ctx, func(w *bridge.World) (string, error) { return step.take(ctx, w) }); err != nil {
			return err
		}
	}
	return nil
}

func (s undoStep) take(ctx context.Context, w *bridge.World) (waiting string, err error) {
	record, err := recordIn(w)
	if err != nil || record == nil {
		return "", err // without a record, the last step has been taken
	}
	return s(ctx, w, record)
}

func recordIn(w *bridge.World) (*legacy.Migration, error) {
	if w.Operator.Deployment == nil {
		return nil, exit.No.Errorf("there is no %s to go back to; install the old operator again, then run this again", oldOperator)
	}
	if w.Leaving {
		return nil, exit.No.Errorf("the legacy CRD or its namespace is being deleted, and the old operator would uninstall every addon")
	}
	record, err := w.Operator.Migration()
	if err != nil {
		return nil, exit.No.Errorf("%w", err)
	}
	return record, nil
}

// holdBridge keeps the bridge from making the Addons again, and notes their names for after they have gone.
func (m *Migration) holdBridge(ctx context.Context, w *bridge.World) (needed bool, err error) {
	record, err := recordIn(w)
	undoing := record != nil && record.Undoing
	if err != nil || undoing {
		return true, err
	}
	held := slices.ContainsFunc(w.Links, func(link legacy.Link) bool { return link.Addon != nil })
	if record == nil && !held && w.Operator.Replicas() > 0 {
		return false, nil
	}
	if record == nil {
		record = legacy.NewMigration(w.Operator, nil)
		record.Before = nil
	}
	record.Undoing = true
	for _, link := range w.Links {
		record.Release = append(record.Release, link.Name)
	}
	if err := m.setOperator(ctx, w.Operator, w.Operator.Replicas(), record); err != nil {
		return true, err
	}
	m.out.Linef("Stopped syncing the legacy Addons to Ballast.")
	return true, nil
}

// restoreStatus puts back observedGeneration too, so that the old operator installs what has changed since.
func (m *Migration) restoreStatus(ctx context.Context, w *bridge.World, record *legacy.Migration) (string, error) {
	if record.Before == nil || w.Operator.Activity() != "" {
		return "", nil
	}
	for _, a := range w.Legacy {
		if err := m.bridge.SetStatus(ctx, a, record.Before[string(a.UID)].Status); err != nil {
			return "", err
		}
	}
	m.out.Linef("Restored the legacy Addons' status.")
	return "", nil
}

func (m *Migration) startOperator(ctx context.Context, w *bridge.World, record *legacy.Migration) (string, error) {
	if err := m.setOperator(ctx, w.Operator, record.Replicas, nil); err != nil {
		return "", err
	}
	m.out.Linef("Scaled the old operator to %d. It manages the addons again.", record.Replicas)
	return "", nil
}
