package store

import (
	"encoding/json"
	"maps"
	"time"
)

// LoggedSpec is what history has said of an Addon's spec. In an event's memo, it has only the fields that differ, with null for one
// that is gone.
type LoggedSpec struct {
	// Generation is the last one of which every change is in the log. Time is when that was logged.
	Generation int64     `json:"generation,omitempty"`
	Time       time.Time `json:"time,omitzero"`
	// Fields has each field's value by its path, or a keyed digest of it. KeyID tells whether two digests had the same key.
	Fields map[string]json.RawMessage `json:"fields,omitempty"`
	KeyID  string                     `json:"keyID,omitempty"`
	// Claims are the reason and the commit that the Addon's annotations gave then.
	Claims Author `json:"claims,omitzero"`
}

func (s LoggedSpec) with(update LoggedSpec, now time.Time) LoggedSpec {
	if update.Generation != s.Generation {
		s.Generation = update.Generation
		s.Time = now
		s.Claims = update.Claims
	}
	s.KeyID = update.KeyID
	s.Fields = maps.Collect(maps.All(s.Fields))
	maps.Copy(s.Fields, update.Fields)
	maps.DeleteFunc(s.Fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return s
}
