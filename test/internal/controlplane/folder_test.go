package controlplane

import (
	"os"
	"testing"
)

func TestOnlyAnAbandonedFolderIsRemoved(t *testing.T) {
	parent := t.TempDir()
	start := func() (string, *os.File) {
		dir, owner, err := newFolder(parent)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { owner.Close() })
		return dir, owner
	}
	inUse, _ := start()
	abandoned, owner := start()
	owner.Close()

	start()
	if _, err := os.Stat(inUse); err != nil {
		t.Errorf("the folder in use: %v", err)
	}
	if _, err := os.Stat(abandoned); !os.IsNotExist(err) {
		t.Errorf("looking for the abandoned folder gives %v, want it gone", err)
	}
}
