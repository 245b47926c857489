package pages

import (
	"testing"

	"github.com/prometheus/procfs"
)

func status(t *testing.T) procfs.ProcStatus {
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

func TestTheProgramLeavesResidentMemoryAndGoesOnRunning(t *testing.T) {
	status(t) // This reads in the code that measures.
	before := status(t)
	ReleaseProgram()
	if after := status(t); after.RssFile+after.RssShmem >= before.RssFile+before.RssShmem {
		t.Errorf("%d bytes of files are resident, and %d were before", after.RssFile+after.RssShmem, before.RssFile+before.RssShmem)
	}
}

func TestZerosLeaveResidentMemory(t *testing.T) {
	zeros := make([]byte, 32<<20)
	clear(zeros)
	before := status(t).RssAnon
	ReleaseZeros(zeros)
	if after := status(t).RssAnon; after > before-uint64(len(zeros))/2 {
		t.Errorf("%d bytes are resident, and %d were before", after, before)
	}
}
