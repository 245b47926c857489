package progress

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Event is something that has happened to a rollout. It has only what changes the state: the log's entry around it says the rest.
type Event interface{ apply(State) State }

// Events returns the zero value of each type of event. The names of those types, and of their fields in JSON, are part of the log's format.
func Events() []Event {
	return []Event{
		Started{}, Entered{}, HookFinished{}, JobFinished{}, Failed{}, Verified{}, SignatureChanged{}, PrunePostponed{}, PruneFinished{},
		Recovered{}, Checked{}, CheckRemoved{}, HealthChanged{}, RepairChanged{}, RetryAccepted{}, OverrideEnded{}, RollbackDropped{},
		ChecksAnswered{}, SuspensionChanged{}, ObjectSuspensionChanged{}, SuspensionEnding{}, RepairsResumed{}, FreezeChanged{}, DeferralChanged{},
		AvailabilityChanged{}, Proven{}, CanaryStarted{}, CanaryChanged{},
	}
}

var typesByName = func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, e := range Events() {
		types[NameOf(e)] = reflect.TypeOf(e)
	}
	return types
}()

// NameOf returns the name under which an event's type is stored.
func NameOf(e Event) string {
	if newer, isNewer := e.(newerEvent); isNewer {
		return newer.name
	}
	return reflect.TypeOf(e).Name()
}

// newerEvent is one of a type that only a later release knows. History can still be shown, and the status makes up for the state.
type newerEvent struct {
	json.RawMessage

	name string
}

func (newerEvent) apply(s State) State { return s }

// Stored is an event as an entry holds it: {"Entered": {"phase": "Waiting"}}. The zero value holds none.
type Stored struct{ Event }

// MarshalJSON implements json.Marshaler.
func (s Stored) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]Event{NameOf(s.Event): s.Event})
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Stored) UnmarshalJSON(data []byte) error {
	var byName map[string]json.RawMessage
	if err := json.Unmarshal(data, &byName); err != nil {
		return err
	}
	if len(byName) > 1 {
		return fmt.Errorf("an entry holds one event of a rollout, and this has %d", len(byName))
	}
	for name, fields := range byName {
		eventType, known := typesByName[name]
		if !known {
			s.Event = newerEvent{RawMessage: fields, name: name}
			continue
		}
		e := reflect.New(eventType)
		if err := json.Unmarshal(fields, e.Interface()); err != nil {
			return fmt.Errorf("read the event %s: %w", name, err)
		}
		s.Event = e.Elem().Interface().(Event)
	}
	return nil
}
