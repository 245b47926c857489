package output

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/cobra"
)

func TestOnlySlowWorkShowsProgress(t *testing.T) {
	for takes, want := range map[time.Duration]string{
		time.Second:      "",
		20 * time.Second: "Rendering... (2s)\nRendering... (17s)\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var stderr strings.Builder
			cmd := &cobra.Command{}
			cmd.SetErr(&stderr)
			cmd.SetContext(t.Context())

			stop := ShowProgress(cmd, "Rendering")
			time.Sleep(takes)
			stop()
			time.Sleep(time.Minute)
			if stderr.String() != want {
				t.Errorf("work of %s printed %q, want %q", takes, &stderr, want)
			}
		})
	}
}
