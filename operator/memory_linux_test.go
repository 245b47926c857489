package operator

import (
	"testing"

	"github.com/prometheus/procfs"
)

func procStatus(t *testing.T) procfs.ProcStatus {
	t.Helper()
	self, err := procfs.Self()
	if err != nil {
		t.Fatal(err)
	}
	status, err := self.NewStatus()
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func TestZerosLeaveResidentMemory(t *testing.T) {
	zeros := make([]byte, 32<<20)
	clear(zeros)
	before := procStatus(t).RssAnon
	releaseZeros(zeros)
	if after := procStatus(t).RssAnon; after > before-uint64(len(zeros))/2 {
		t.Errorf("%d bytes are resident, and %d were before", after, before)
	}
}
