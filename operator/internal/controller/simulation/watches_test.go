package simulation

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// watches feeds one operator's tables. Changes wait until deliver is called, so a cache can lag as long as a seed likes.
type watches struct {
	server *server
	feeds  []*feed
	// heard is the server's version when no change was last waiting. The operator can be held to all that came before.
	heard int
}

type feed struct {
	ctx       context.Context
	selection kube.Selection
	labels    labels.Selector
	fields    fields.Requirements
	sink      cache.Sink
	listed    bool
	pending   []func() error
}

func (w *watches) Feed(ctx context.Context, selection kube.Selection, sink cache.Sink) func(context.Context) {
	f := &feed{ctx: ctx, selection: selection, labels: must(labels.Parse(selection.Labels)), sink: sink}
	f.fields = fields.ParseSelectorOrDie(selection.Fields).Requirements()
	w.feeds = append(w.feeds, f)
	return func(context.Context) { w.list(f) }
}

func (f *feed) selects(id object.ID, o *stored) bool {
	want := f.selection.Kind
	switch {
	case o == nil || id.Kind != want.Kind:
		return false
	case want.Namespace != "" && want.Namespace != id.Namespace:
		return false
	case want.Name != "" && want.Name != id.Name:
		return false
	}
	for _, wanted := range f.fields {
		if field.At[string](o.tree, strings.Split(wanted.Field, ".")...) != wanted.Value {
			return false
		}
	}
	return f.labels.Empty() || f.labels.Matches(field.Labels(o.tree, "metadata", "labels"))
}

func (w *watches) list(f *feed) {
	if f.listed {
		return
	}
	f.listed = true
	var items []any
	for _, id := range w.server.list(f.selection.Kind.Kind) {
		if o := w.server.objects[id]; f.selects(id, o) {
			items = append(items, must(f.sink.Decode(o.json)))
		}
	}
	f.sink.Listing()
	must(0, f.sink.Replace(items, strconv.Itoa(w.server.version)))
}

func (w *watches) changed(id object.ID, old, next *stored) {
	for _, f := range w.feeds {
		switch {
		case !f.listed || f.ctx.Err() != nil:
		case f.selects(id, next):
			f.pending = append(f.pending, func() error { return f.sink.Update(must(f.sink.Decode(next.json))) })
		case f.selects(id, old) && next != nil:
			f.pending = append(f.pending, func() error { return f.sink.Delete(must(f.sink.Decode(next.json))) })
		case f.selects(id, old):
			f.pending = append(f.pending, func() error { return f.sink.Delete(must(f.sink.Decode(old.json))) })
		}
	}
}

// deliver brings the chosen feeds up to date.
func (w *watches) deliver(choose func() bool) {
	w.feeds = slices.DeleteFunc(w.feeds, func(f *feed) bool { return f.ctx.Err() != nil })
	behind := false
	for _, f := range w.feeds {
		if f.listed && f.pending == nil {
			continue
		}
		if !choose() {
			behind = true
			continue
		}
		w.list(f)
		for _, deliver := range f.pending {
			must(0, deliver())
		}
		f.pending = nil
	}
	if !behind {
		w.heard = w.server.version
	}
}

func (w *watches) deliverAll() { w.deliver(func() bool { return true }) }
