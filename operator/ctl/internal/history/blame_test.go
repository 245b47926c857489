package history

import (
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

func TestAnEditThatWasNotRepairedIsItsFieldsLastChange(t *testing.T) {
	installed, edited := time.Unix(1, 0), time.Unix(2, 0)
	events := []store.Event{
		{Type: store.Applied, Time: installed, Memo: store.Memo{Created: true}},
		{Type: store.Drifted, Time: edited, Changes: []store.Change{{Path: ".data.colour", Manager: "kubectl-edit"}}},
	}
	if by, at := lastChange(".data.colour", events); by != "kubectl-edit" || !at.Equal(edited) {
		t.Errorf("the edited field was changed by %s at %v", by, at)
	}
	if by, at := lastChange(".data.size", events); by != "ballast" || !at.Equal(installed) {
		t.Errorf("another field was changed by %s at %v", by, at)
	}
}
