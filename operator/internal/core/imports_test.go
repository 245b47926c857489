package core_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The linter sees only what core imports itself. This test also sees what those packages bring with them.
func TestCoreDependsOnTypesAlone(t *testing.T) {
	const module = "ballast.sh/ballast/"
	types := []string{module + "addons/api/v1", module + "addons/excerpt", module + "store", module + "store/progress"}
	forbidden := []string{"os/exec", "helm.sh/", "go.etcd.io/", "k8s.io/client-go", "sigs.k8s.io/controller-runtime"}

	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	if err != nil {
		t.Fatalf("listing the dependencies: %v", err)
	}
	dependencies := strings.Fields(string(out))
	if !slices.Contains(dependencies, module+"operator/internal/core/rollout") {
		t.Fatalf("the list lacks core itself: %q", dependencies)
	}
	for _, name := range dependencies {
		has := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if slices.ContainsFunc(forbidden, has) {
			t.Errorf("core depends on %s", name)
		}
		if has(module) && !has(module+"operator/internal/core") && !slices.Contains(types, name) {
			t.Errorf("core depends on %s, which is more than types", name)
		}
	}
}
