package preflight

import (
	"errors"
	"io"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

// Write prints the clusters' answers, and writes a JUnit report if junit names a file. Its error has the exit code.
func Write(out io.Writer, format output.Format, results []cluster.Answer[[]Item], many bool, junit string) (err error) {
	report := Report(Items(results), many)
	if !many && results[0].Err != nil {
		err = results[0].Err
	} else {
		err = format.Print(out, report.Items(), report.Print)
	}
	if junit != "" {
		err = errors.Join(err, report.WriteJUnit(junit))
	}
	if err != nil {
		return err
	}
	return cluster.FleetCode(results, Code).Silently()
}
