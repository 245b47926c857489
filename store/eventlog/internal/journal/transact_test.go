package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFaultWhileBeginningHoldsUpNoOtherTransaction(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.db")
	if err := Create(path, "id"); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path, 0)
	if err != nil {
		t.Fatal(err)
	}
	nothing := func(View) error { return nil }
	var inner error
	// The outer one is under way when the inner one faults, and needs the same lock to end.
	outer := file.View(func(View) error {
		if inner = os.Truncate(path, 0); inner == nil {
			inner = file.View(nothing)
		}
		return nil
	})
	for what, err := range map[string]error{
		"the one that faulted": inner, "one under way": outer,
		"a later read": file.View(nothing), "a later write": file.update(func(*View) error { return nil }),
	} {
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("%s gave %v, want %v", what, err, ErrDamaged)
		}
	}
}
