package store

import (
	"bytes"
	"encoding/json"
	"maps"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// statusFields is a status as JSON, by its top-level fields.
type statusFields map[string]json.RawMessage

func fieldsOf(status *v1.AddonStatus) statusFields {
	fields := statusFields{}
	if status != nil {
		data, _ := json.Marshal(status) // It has nothing that JSON cannot hold.
		_ = json.Unmarshal(data, &fields)
	}
	return fields
}

// StatusChanges returns the fields in which a status differs from the last that was logged, with null for those that it lacks.
// The conditions are always among them, so that a reader of that one entry can tell whether the addon is Ready.
func (s State) StatusChanges(written *v1.AddonStatus) json.RawMessage {
	changes := fieldsOf(written)
	for name, was := range fieldsOf(s.Status) {
		switch now, kept := changes[name]; {
		case !kept:
			changes[name] = json.RawMessage("null")
		case bytes.Equal(was, now) && name != "conditions":
			delete(changes, name)
		}
	}
	data, _ := json.Marshal(changes) // They were all JSON already.
	return data
}

// withChanges returns a status after some changes. It is nil, and so unknown, if they make no sense.
func withChanges(status *v1.AddonStatus, changes json.RawMessage) *v1.AddonStatus {
	var changed statusFields
	if json.Unmarshal(changes, &changed) != nil {
		return nil
	}
	fields := fieldsOf(status)
	maps.Copy(fields, changed)
	data, _ := json.Marshal(fields) // They were all JSON already.
	var next v1.AddonStatus
	if json.Unmarshal(data, &next) != nil {
		return nil
	}
	return &next
}
