package e2e

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ballast.sh/ballast/test/internal/faults"
)

func TestSoakBadLogIsSetAsideAndNothingIsRewritten(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	s := h.installSpecimen(h.name)
	random := rand.New(rand.NewPCG(h.faultSeed(), 0))
	damages := slices.Repeat([]faults.Damage{faults.Truncated, faults.Zeroed, faults.BitFlipped, faults.Deleted}, soakCount(1, 6))

	for _, damage := range damages {
		operator.stop()
		mark := h.mark()
		h.check(damage.Inflict(operator.eventsFile(), []byte(s.settings().name), random))
		damaged, _ := os.ReadFile(operator.eventsFile()) // A deleted file has no bytes to keep.
		operator.start()

		if damage == faults.Deleted {
			operator.wantGap("carries on from the copy")
		} else {
			operator.wantGap("set aside")
			h.wantSetAside(operator.eventsFile(), damaged)
		}
		s.wantOnlyARepair(mark)
		operator.waitMetric("ballast_addon_ready", 1)
	}
	s.wantUnharmed()
	t.Logf("%d damaged or deleted logs", len(damages))
}

// wantSetAside wants one file beside the log with these bytes, and removes it.
func (h *harness) wantSetAside(log string, want []byte) {
	h.t.Helper()
	aside, err := filepath.Glob(log + ".damaged-*")
	if err != nil || len(aside) != 1 {
		h.fail("set aside: %v (error: %v), want one file", aside, err)
	}
	if got, err := os.ReadFile(aside[0]); err != nil || !bytes.Equal(got, want) {
		h.fail("%s is not the damaged file as it was (error: %v)", aside[0], err)
	}
	h.check(os.Remove(aside[0]))
}

func TestLogOfANewerFormatIsLeftUntouched(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	s := h.installSpecimen(h.name)
	operator.stop()
	mark := h.mark()
	before, err := os.ReadFile("../../store/eventlog/testdata/format-255.db")
	h.check(err)
	h.check(os.WriteFile(operator.eventsFile(), before, 0o600))

	operator.start()
	s.wantOnlyARepair(mark)
	operator.waitMetric("ballast_log_degraded", 1)
	h.addonctl("history").wantOutput("written by a newer Ballast", "upgrade Ballast")
	operator.stop()

	files, err := os.ReadDir(operator.DataDir)
	h.check(err)
	if after, err := os.ReadFile(operator.eventsFile()); err != nil || !bytes.Equal(before, after) || len(files) != 1 {
		t.Errorf("the log was touched: its folder holds %v (error: %v)", files, err)
	}
	if missing := missingFrom(operator.output(), []string{"written by a newer Ballast", "left untouched"}); len(missing) > 0 {
		h.fail("the operator did not say %q", missing)
	}
}
