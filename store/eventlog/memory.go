package eventlog

import (
	"maps"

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
		m.Logs[e.LogID], m.Newest = e.Seq, e.LogID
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
	m.Addons, m.Logs = maps.Clone(m.Addons), maps.Clone(m.Logs)
	return m
}

// endsWith reports whether an event is the last that has been folded.
func (m memory) endsWith(e store.Event) bool { return m.Newest == e.LogID && m.Logs[e.LogID] == e.Seq }
