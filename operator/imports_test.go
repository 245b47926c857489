package operator

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The library registers every built-in type a second time as it initialises, which would slow each addonctl command.
func TestOnlyTheOperatorLinksControllerRuntime(t *testing.T) {
	for program, want := range map[string]bool{"addon-operator": true, "addonctl": false} {
		packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../cmd/"+program).Output()
		if err != nil {
			t.Fatal(err)
		}
		isLibrary := func(path string) bool { return strings.HasPrefix(path, "sigs.k8s.io/controller-runtime/") }
		if got := slices.ContainsFunc(strings.Fields(string(packages)), isLibrary); got != want {
			t.Errorf("%s links controller-runtime: %t, want %t", program, got, want)
		}
	}
}
