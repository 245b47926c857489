package waves

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"

	"ballast.sh/ballast/operator/ctl/internal/output"
)

// Write prints the report, and writes those of its files that have a name. Its error has the rollout's exit code.
func (r Report) Write(out io.Writer, format output.Format, summaryFile, junitFile string) error {
	var summary bytes.Buffer
	err := r.Markdown(&summary)
	if summaryFile != "" {
		err = errors.Join(err, os.WriteFile(summaryFile, summary.Bytes(), 0o644))
	}
	if junitFile != "" {
		err = errors.Join(err, r.WriteJUnit(junitFile))
	}
	if format == output.Markdown {
		return cmp.Or(errors.Join(err, r.Markdown(out)), r.Code.Silently())
	}
	return cmp.Or(errors.Join(err, format.Print(out, r, r.Print)), r.Code.Silently())
}
