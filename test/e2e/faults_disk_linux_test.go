package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

func TestRepairsGoOnWhileTheLogCannotBeWritten(t *testing.T) {
	h := exclusive(t)
	operator := h.newOperator(ballast.Options{Program: h.boundByPermissions(h.program("addon-operator"))})
	operator.start()
	s := h.installSpecimen(h.name)

	// A limit of 0 on the size of files fails every write, as a full disk does, and needs no mount.
	var usual unix.Rlimit
	h.check(unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	mark := h.mark()
	h.check(unix.Prlimit(operator.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	s.wantOnlyARepair(mark)
	operator.waitMetric("ballast_log_degraded", 1)
	h.addonctl("history").wantOutput("file too large")
	h.waitNotice("Namespace", ballast.Namespace, "LogDegraded")
	h.check(unix.Prlimit(operator.PID(), unix.RLIMIT_FSIZE, &usual, nil))
	operator.waitMetric("ballast_log_degraded", 0)
	operator.wantGap("file too large")
	h.waitNotice("Namespace", ballast.Namespace, "LogRecovered")

	operator.stop()
	mark = h.mark()
	h.check(os.Chmod(operator.eventsFile(), 0o400))
	h.check(os.Chmod(operator.DataDir, 0o500))
	operator.start()
	s.wantOnlyARepair(mark)
	operator.waitMetric("ballast_log_degraded", 1)
	h.addonctl("history").wantOutput("permission denied")
	h.check(os.Chmod(operator.DataDir, 0o700))
	h.check(os.Chmod(operator.eventsFile(), 0o600))
	operator.waitMetric("ballast_log_degraded", 0)

	operator.restart()
	if repairs := s.history(store.Repaired); len(repairs) != 2 {
		h.fail("both repairs should have reached the disk in the end, but it has %d", len(repairs))
	}
	s.wantUnharmed()
}

// boundByPermissions returns a way to run the program so that file modes hold for it, even as root.
func (h *harness) boundByPermissions(program string) string {
	h.t.Helper()
	if os.Geteuid() != 0 {
		return program
	}
	path := filepath.Join(h.t.TempDir(), "addon-operator")
	script := fmt.Sprintf("#!/bin/sh\nexec setpriv --bounding-set=-dac_override --inh-caps=-dac_override %q \"$@\"\n", program)
	h.check(os.WriteFile(path, []byte(script), 0o700))
	return path
}
