package fight

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/operator/internal/core/field"
)

// history is an object whose writes are recorded as the API server records an update.
type history struct {
	apiVersion string
	now        time.Time
	values     map[string]any
	// owners has each field's manager, as NAME or NAME/SUBRESOURCE, and times has each manager's last write.
	owners, times map[string]string
	tally         Tally
}

func newHistory() *history {
	return &history{apiVersion: "apps/v1", now: time.Unix(1e9, 0), values: map[string]any{}, owners: map[string]string{}, times: map[string]string{}}
}

func parse(text string) field.Path {
	path, err := field.Parse(text)
	if err != nil {
		panic(err)
	}
	return path
}

func (h *history) tree() field.Tree {
	tree := field.Tree{"apiVersion": h.apiVersion}
	var entries []any
	for writer, at := range h.times {
		fields := field.Tree{}
		for text, owner := range h.owners {
			if owner != writer {
				continue
			}
			var names []string
			for _, element := range parse(text) {
				names = append(names, "f:"+*element.FieldName)
			}
			field.Set(fields, field.Named(names...), field.Tree{})
			field.Set(tree, parse(text), h.values[text])
		}
		manager, subresource, _ := strings.Cut(writer, "/")
		entries = append(entries, field.Tree{"manager": manager, "subresource": subresource, "time": at, "fieldsV1": fields})
	}
	field.Set(tree, field.Named("metadata", "managedFields"), entries)
	field.Set(tree, field.Named("spec", "template", "metadata", "name"), "")
	return tree
}

// write sets a field, or with nil removes it, after a pause.
func (h *history) write(pause time.Duration, writer, path string, value any) {
	before := h.tree()
	h.now = h.now.Add(pause)
	if count, isCount := value.(int); isCount {
		value = int64(count)
	}
	h.values[path] = value
	delete(h.owners, path)
	if value != nil {
		h.owners[path] = writer
		h.times[writer] = h.now.Format(time.RFC3339)
	}
	h.tally = h.tally.After(Moves(before, h.tree()), h.now)
}

func TestOnlyWritersThatUndoEachOtherFight(t *testing.T) {
	const (
		replicas = ".spec.replicas"
		marker   = ".metadata.annotations.marker"
		mesh     = ".spec.template.metadata.annotations.mesh"
	)
	type write struct {
		writer string
		value  any
	}
	for _, c := range []struct {
		name, path string
		pause      time.Duration
		round      []write
		want       string
	}{
		{"the incident", replicas, 150 * time.Second, []write{{"dns/scale", 2}, {"manager", 1}}, "dns manager, every 5m0s"},
		{"in one second", mesh, 0, []write{{"a", "on"}, {"b", "off"}}, "a b, every 0s"},
		{"an HPA that climbs in steps", replicas, time.Minute, []write{{"hpa/scale", 3}, {"hpa/scale", 5}, {"git", 1}}, "git hpa, every 3m0s"},
		{"three writers", mesh, time.Minute, []write{{"a", "1"}, {"b", "2"}, {"c", "3"}}, "a b c, every 3m0s"},
		{"two scalers, through zero", replicas, time.Minute, []write{{"a/scale", 0}, {"b/scale", 2}}, "a b, every 2m0s"},
		{"a removal that restarts pods", mesh, time.Minute, []write{{"a", "on"}, {"b", nil}}, "a unknown, every 2m0s"},
		{"a removal that is undone at once", marker, time.Second, []write{{"a", "on"}, {"b", nil}}, "a unknown, every 2s"},
		{"a marker that its controller clears", marker, time.Minute, []write{{"a", "busy"}, {"a", nil}}, ""},
		{"a person who tries something out", mesh, time.Second, []write{{"kubectl-edit", "on"}, {"kubectl-edit", nil}}, ""},
		{"an autoscaler", replicas, time.Minute, []write{{"hpa/scale", 2}, {"hpa/scale", 5}}, ""},
		{"KEDA with its HPA", replicas, time.Minute, []write{{"keda/scale", 1}, {"hpa/scale", 3}, {"keda/scale", 0}}, ""},
		{"day and night", replicas, 12 * time.Hour, []write{{"day", 5}, {"night", 1}}, ""},
		{"a status", ".status.phase", time.Second, []write{{"a", "Up"}, {"b", "Down"}}, ""},
		{"what a controller writes with its status", marker, time.Second, []write{{"controller/status", "2"}, {"manager", "1"}}, ""},
		{"a leader election", `.metadata.annotations["control-plane.alpha.kubernetes.io/leader"]`, time.Second, []write{{"a", "a"}, {"b", "b"}}, ""},
		{"a Lease", ".spec.holderIdentity", time.Second, []write{{"a", "a"}, {"b", "b"}}, ""},
	} {
		h := newHistory()
		if c.name == "a Lease" {
			h.apiVersion = "coordination.k8s.io/v1"
		}
		for range 12 {
			for _, w := range c.round {
				h.write(c.pause, w.writer, c.path, w.value)
			}
		}
		got := ""
		if f := h.tally.Of(parse(c.path)); f.Reversals >= 3 {
			got = fmt.Sprintf("%s, every %v", strings.Join(f.Managers(), " "), f.Period())
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRolloutsByTwoToolsAreNoFight(t *testing.T) {
	h := newHistory()
	for version := range 20 {
		h.write(time.Minute, []string{"helm", "kubectl-set"}[version%2], ".spec.template.image", version)
	}
	if f := h.tally.Of(parse(".spec.template.image")); f.Reversals+f.Swings > 0 {
		t.Errorf("got %+v", f)
	}
}

func TestATallyIsBoundedAndKeepsItsFight(t *testing.T) {
	h := newHistory()
	for i := range 200 {
		if i < 6 {
			h.write(time.Second, fmt.Sprint("side-", i%2), ".data.fought", i%2+1)
		}
		h.write(time.Second, "busy", fmt.Sprint(".data.key", i), "x")
		h.write(time.Second, fmt.Sprint("visitor-", i%9), ".data.visited", i)
	}
	got := []int{len(h.tally), len(h.tally.Of(parse(".data.visited")).writers), h.tally.Of(parse(".data.fought")).Reversals}
	if diff := cmp.Diff([]int{keptFields, keptWriters, 4}, got); diff != "" {
		t.Error(diff)
	}
	h.write(2*time.Hour, "busy", ".data.last", "x")
	if len(h.tally) != 1 {
		t.Errorf("%d fields are kept after two quiet hours", len(h.tally))
	}
}
