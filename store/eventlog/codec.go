package eventlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// body is an Event without what its entry or the file's head already says.
type body struct {
	store.Event
	Version struct{} `json:"version,omitzero"`
	LogID   struct{} `json:"logID,omitzero"`
	Seq     struct{} `json:"seq,omitzero"`
	Time    struct{} `json:"time,omitzero"`
	Addon   struct{} `json:"addon,omitzero"`
	Type    struct{} `json:"type,omitzero"`
	// Origin is the place that a restored event had in the log that wrote it.
	Origin origin `json:"origin,omitzero"`
}

type origin struct {
	LogID string `json:"logID"`
	Seq   uint64 `json:"seq"`
}

// marshal leaves the bytes of raw values alone, because Fold compares them.
func marshal[T body | memory | store.State | string](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// encodeEvent returns an event's body, and the event as a replay will see it. Folding that one
// keeps the live state equal to a replay's, and apart from the caller's slices.
func encodeEvent(e store.Event) (store.Event, []byte) {
	data, err := marshal(body{Event: e})
	if err != nil {
		data, err = marshal(body{Event: withValidValues(e)})
	}
	if err != nil {
		data, _ = marshal(body{Event: store.Event{Revision: e.Revision, Message: e.Message, Cause: e.Cause, Object: e.Object}})
	}
	stored, _ := decodeEvent("", journal.Entry{Addon: e.Addon, Type: string(e.Type), Body: data})
	return stored, data
}

// encodeRestored returns the entry for another log's event, at a place in this one.
func encodeRestored(e store.Event, seq uint64) journal.Entry {
	data, _ := marshal(body{Event: e, Origin: origin{e.LogID, e.Seq}}) // It was decoded from JSON.
	return journal.Entry{Seq: seq, Time: e.Time, Addon: e.Addon, Type: string(e.Type), Body: data}
}

// withValidValues keeps, as a string, each raw value that is not JSON.
func withValidValues(e store.Event) store.Event {
	valid := func(raw json.RawMessage) json.RawMessage {
		if len(raw) > 0 && !json.Valid(raw) {
			raw, _ = json.Marshal(string(raw))
		}
		return raw
	}
	e.Memo.Status = valid(e.Memo.Status)
	e.Memo.StatusChanges = valid(e.Memo.StatusChanges)
	e.Changes = slices.Clone(e.Changes)
	for i, change := range e.Changes {
		e.Changes[i].From = valid(change.From)
		e.Changes[i].To = valid(change.To)
	}
	return e
}

func decodeEvent(logID string, entry journal.Entry) (store.Event, error) {
	var b body
	if err := json.Unmarshal(entry.Body, &b); err != nil {
		return store.Event{}, fmt.Errorf("%w: event %d does not parse: %w", journal.ErrDamaged, entry.Seq, err)
	}
	e := b.Event
	e.Version = store.EventVersion
	e.LogID = logID
	e.Seq = entry.Seq
	e.Time = entry.Time
	e.Addon = entry.Addon
	e.Type = store.Type(entry.Type)
	if b.Origin != (origin{}) {
		e.LogID = b.Origin.LogID
		e.Seq = b.Origin.Seq
	}
	return e, nil
}

func decodeSnapshot(snapshot journal.Snapshot) (memory, error) {
	var m memory
	if snapshot.Body == nil {
		return m, nil
	}
	if err := json.Unmarshal(snapshot.Body, &m); err != nil {
		return m, fmt.Errorf("%w: snapshot %d does not parse: %w", journal.ErrDamaged, snapshot.Seq, err)
	}
	return m, nil
}
