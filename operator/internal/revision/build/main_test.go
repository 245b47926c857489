package build

import (
	"flag"
	"testing"
)

// TestMain draws the same cases on every run, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
