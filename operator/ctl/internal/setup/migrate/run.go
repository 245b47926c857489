package migrate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/legacy/bridge"
)

// Run stops the old operator, and waits until the bridge has handed each addon over.
func (m *Migration) Run(ctx context.Context) error {
	if err := m.until(ctx, func(w *bridge.World) (string, error) { return "", m.stopOperator(ctx, w) }); err != nil {
		return err
	}
	announced := map[string]bool{}
	err := m.until(ctx, func(w *bridge.World) (string, error) {
		if w.Operator.Replicas() > 0 {
			return "", exit.No.Errorf("something has started %s again; turn off what installs it, and run this again", oldOperator)
		}
		if hold := w.Operator.Hold(); hold != "" {
			return hold, nil
		}
		return m.handOver(ctx, w, announced)
	})
	if err == nil {
		m.out.Linef("Ballast has taken over. `addonctl migrate --undo` goes back.")
	}
	return err
}

func (m *Migration) stopOperator(ctx context.Context, w *bridge.World) error {
	if w.Operator.Replicas() == 0 {
		return nil
	}
	// If the old operator has come back since an earlier run, that run's record is the one to return to.
	record, err := w.Operator.Migration()
	if err != nil {
		return exit.No.Errorf("%w", err)
	}
	if err := m.setOperator(ctx, w.Operator, 0, cmp.Or(record, legacy.NewMigration(w.Operator, w.Legacy))); err != nil {
		return err
	}
	m.out.Linef("Scaled the old operator to 0.")
	return nil
}

// handOver says what is still awaited. It lets every addon finish before it reports those that failed.
func (m *Migration) handOver(ctx context.Context, w *bridge.World, announced map[string]bool) (waiting string, _ error) {
	var failures []string
	for _, link := range w.Links {
		progress, message, err := m.progress(ctx, w, link)
		switch {
		case err != nil:
			return "", err
		case progress == legacy.Stalled:
			failures = append(failures, fmt.Sprintf("%s: %s", link.Name, message))
		case progress != legacy.Ready:
			waiting = cmp.Or(waiting, fmt.Sprintf("%s: %s", link.Name, message))
		case !announced[link.Name]:
			announced[link.Name] = true
			m.out.Linef("Handed over %s.", link.Name)
		}
	}
	for _, stray := range w.Strays {
		if stray.Addon.Status != stray.Status() {
			waiting = cmp.Or(waiting, "Ballast's operator has not reported on "+stray.Addon.Name)
		}
	}
	if waiting == "" && len(failures) > 0 {
		return "", exit.No.Errorf("not every addon was handed over:\n\t%s\nFix that and run this again, or go back with --undo.",
			strings.Join(failures, "\n\t"))
	}
	return waiting, nil
}

// progress is Ready only once the legacy Addons say so too, since scripts read those.
func (m *Migration) progress(ctx context.Context, w *bridge.World, link legacy.Link) (legacy.Progress, string, error) {
	const unseen = "Ballast's operator has not caught up with its legacy Addon"
	if link.Driver.Deleting() {
		return legacy.Working, "its legacy Addon is being deleted", nil
	}
	if link.Addon == nil {
		return legacy.Working, cmp.Or(link.Driver.Status.Message, unseen), nil
	}
	plan, err := m.bridge.Plan(ctx, w, link)
	if err != nil || plan.Writes {
		return legacy.Working, unseen, err
	}
	version := w.SecretVersion(link.Name)
	for _, member := range link.Members() {
		if member.Status != link.Status(member, version, plan.Fault) {
			return legacy.Working, unseen, nil
		}
	}
	if plan.Fault != nil {
		return legacy.Stalled, plan.Fault.Error(), nil
	}
	progress, message := legacy.ProgressOf(link.Addon, version)
	return progress, message, nil
}
