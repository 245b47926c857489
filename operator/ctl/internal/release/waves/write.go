package waves

import (
	"cmp"
	"errors"
	"io"
	"os"

	"ballast.sh/ballast/operator/ctl/internal/output"
)

// Write prints the report, and writes those of its files that have a name. Its error has the rollout's exit code.
func (r Report) Write(out io.Writer, format output.Format, summaryFile, junitFile string) error {
	var summaryErr, junitErr, printErr error
	if summaryFile != "" {
		summaryErr = os.WriteFile(summaryFile, []byte(r.markdown()), 0o644)
	}
	if junitFile != "" {
		junitErr = r.WriteJUnit(junitFile)
	}
	if format == output.Markdown {
		_, printErr = io.WriteString(out, r.markdown())
	} else {
		printErr = format.Print(out, r, r.Print)
	}
	return cmp.Or(errors.Join(summaryErr, junitErr, printErr), r.Code.Silently())
}
