package ctl

import (
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// The children of addonctl collect garbage less often than the operator's.
func TestAnOfflineRenderIsHeldToTheMemoryLimitAndGarbageDoesNotCount(t *testing.T) {
	inFolder(t, map[string]string{
		"hoards.yaml":  storedChart(t, `{{ $text := "x" }}{{ range until 40 }}{{ $text = print $text $text }}{{ end }}`, ""),
		"litters.yaml": storedChart(t, `{{ $kept := repeat 60000000 "x" }}{{ range until 60 }}{{ $_ := repeat 10000000 "x" }}{{ end }}`, ""),
	})
	wantRun(t, "lint -f hoards.yaml", exit.No, "the memory for the render is over the limit of 512 MiB")
	wantRun(t, "lint -f litters.yaml", exit.Yes)
}
