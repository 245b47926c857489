package eventlog

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

// residentKiB returns how much of a file this process has mapped and resident.
func (f *fixture) residentKiB() int {
	smaps, err := os.ReadFile("/proc/self/smaps")
	f.must(err)
	_, mapping, _ := strings.Cut(string(smaps), f.path()+"\n")
	_, rest, found := strings.Cut(mapping, "Rss:")
	if !found {
		f.Fatal("the log is not mapped")
	}
	kib, err := strconv.Atoi(strings.Fields(rest)[0])
	f.must(err)
	return kib
}

func TestAReadLogDoesNotStayInResidentMemory(t *testing.T) {
	f := newFixture(t)
	l := f.open()
	f.fill(l, 20000, 10)
	page, err := store.ReadAll(t.Context(), l, store.Query{})
	f.must(err)
	if len(page.Items) < 20000 {
		t.Fatalf("read only %d events", len(page.Items))
	}

	most := int(l.Health().Bytes>>10) / 2
	for deadline := time.Now().Add(10 * tick); f.residentKiB() > most; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d KiB of the log's %d are still resident", f.residentKiB(), l.Health().Bytes>>10)
		}
	}
}
