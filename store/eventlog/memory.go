package eventlog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"

	"ballast.sh/ballast/store"
)

// memory is the fold of a whole log.
type memory struct {
	Term   int64                  `json:"term,omitempty"`
	Addons map[string]store.State `json:"addons,omitempty"`
	// Logs says how far each log has been folded, since a restored one has the events of earlier ones. Newest is the ID of the last.
	Logs   logEnds `json:"logs,omitempty"`
	Newest string  `json:"newest,omitempty"`
	// Partial is set if the fold began in the middle of a log, and so may lack addons.
	Partial bool `json:"partial,omitempty"`
}

func (m *memory) fold(e store.Event) {
	if m.Logs == nil {
		m.Logs = logEnds{}
	}
	if e.Type != store.Suppressed { // No copy has those.
		m.Logs[e.LogID] = e.Seq
		m.Newest = e.LogID
	}
	switch {
	case e.Type == store.Started:
		m.Term = e.Memo.Term
	case e.Type == store.Gap && e.Addon == "":
		for name, state := range m.Addons {
			m.Addons[name] = state.Fold(e)
		}
	case e.Type == store.Deleted:
		delete(m.Addons, e.Addon)
	case e.Addon != "" && e.Type != store.Suppressed && e.Type != store.Bridged:
		if m.Addons == nil {
			m.Addons = map[string]store.State{}
		}
		m.Addons[e.Addon] = m.Addons[e.Addon].Fold(e)
	}
}

func (m memory) clone() memory {
	m.Addons = maps.Clone(m.Addons)
	m.Logs = maps.Clone(m.Logs)
	return m
}

// writeJSON writes one line. It encodes an addon at a time, because package json would hold the whole text, and keep its buffer for reuse.
func (m memory) writeJSON(w io.Writer) error {
	rest := m
	rest.Addons = nil
	others, err := marshal(rest)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	fmt.Fprint(out, `{"addons":{`)
	separator := ""
	for _, name := range slices.Sorted(maps.Keys(m.Addons)) {
		key, _ := marshal(name) // Any string encodes.
		state, err := marshal(m.Addons[name])
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s:%s", separator, key, state)
		separator = ","
	}
	if string(others) == "{}" {
		fmt.Fprint(out, "}}\n")
	} else {
		fmt.Fprintf(out, "},%s\n", others[1:])
	}
	return out.Flush()
}

// snapshot returns the JSON, which is expected to have about this size.
func (m memory) snapshot(size int) ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, size+size/8))
	err := m.writeJSON(out)
	return bytes.TrimSpace(out.Bytes()), err
}

// endsWith reports whether an event is the last that has been folded.
func (m memory) endsWith(e store.Event) bool { return m.Newest == e.LogID && m.Logs[e.LogID] == e.Seq }
