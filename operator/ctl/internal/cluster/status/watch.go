package status

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Watch shows the rows as they change, until ctx ends. A cluster that goes away is a row meanwhile.
func Watch(ctx context.Context, clusters []cluster.Answer[*cluster.Conn], selection cluster.Selection, strict bool, printer Printer) error {
	b := &watchTable{printer: printer, strict: strict, rows: map[string][]Item{}}
	group, ctx := errgroup.WithContext(ctx)
	for _, conn := range clusters {
		group.Go(func() error {
			if conn.Err != nil {
				return b.update(cluster.Answer[view.Snapshot]{Context: conn.Context, Err: conn.Err})
			}
			return b.follow(ctx, conn.Context, conn.Value, selection)
		})
	}
	return group.Wait()
}

// watchTable holds the rows that were last shown, by context.
type watchTable struct {
	printer Printer
	strict  bool

	mu   sync.Mutex
	rows map[string][]Item
}

func (b *watchTable) follow(ctx context.Context, name string, conn *cluster.Conn, selection cluster.Selection) error {
	for first := true; ; first = false {
		snapshot, err := view.Read(ctx, conn, selection)
		if ctx.Err() != nil {
			return nil
		}
		if first && !b.printer.Fleet && exit.CodeOf(err) == exit.Usage {
			return err
		}
		if err := b.update(cluster.Answer[view.Snapshot]{Context: name, Value: snapshot, Err: err}); err != nil {
			return err
		}
		conn.AwaitChange(ctx, snapshot.ResourceVersion)
	}
}

// update redraws a terminal. Anywhere else it adds the rows that changed.
func (b *watchTable) update(result cluster.Answer[view.Snapshot]) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	items := Items([]cluster.Answer[view.Snapshot]{result}, b.strict)
	changed := changes(b.rows[result.Context], items)
	b.rows[result.Context] = items
	if len(changed) == 0 {
		return nil
	}
	if b.printer.Format.Structured() {
		return b.stream(changed)
	}
	p := output.New(b.printer.Out)
	if p.Terminal {
		p.Clear()
		changed = b.all()
	}
	p.Linef("%s", p.Paint(output.Faint, time.Now().Format(time.RFC3339)))
	Report(changed, b.printer.Fleet).Print(p)
	p.Linef("")
	b.printer.warnStale(changed)
	return p.Err()
}

func (b *watchTable) stream(items []Item) error {
	for _, item := range items {
		if err := b.printer.Format.Stream(b.printer.Out, item); err != nil {
			return err
		}
	}
	return nil
}

func (b *watchTable) all() []Item {
	var items []Item
	for _, name := range slices.Sorted(maps.Keys(b.rows)) {
		items = append(items, b.rows[name]...)
	}
	return items
}

// changes returns one cluster's rows that are new or differ, and a row for each addon that has gone.
func changes(before, after []Item) []Item {
	changed := slices.DeleteFunc(slices.Clone(after), func(item Item) bool {
		return slices.ContainsFunc(before, func(old Item) bool { return same(old, item) })
	})
	if after[0].Name == "" && after[0].code > exit.No {
		return changed // without an answer, nothing is known to have gone
	}
	for _, old := range before {
		if old.Name != "" && !slices.ContainsFunc(after, func(item Item) bool { return item.Name == old.Name }) {
			gone := view.Result{State: output.Missing, Reason: "Deleted", Message: "the Addon was deleted"}
			changed = append(changed, Item{Context: old.Context, View: view.Absent(old.Name, gone)})
		}
	}
	return changed
}

// same ignores the wording of a warning or an error, which holds ages and port numbers.
func same(a, b Item) bool {
	if a.State == output.Unknown && b.State == output.Unknown {
		return a.Name == b.Name && reflect.DeepEqual(a.Status, b.Status)
	}
	return a.Name == b.Name && a.Result == b.Result && a.Operator == b.Operator && reflect.DeepEqual(a.Status, b.Status)
}
