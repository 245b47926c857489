package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

var ownLine = regexp.MustCompile(`level=INFO (msg=(Starting|Listening|Stopped)\s|msg="The Addon CRD |.* event=)`)

func TestTheControllersReportTheirReconcilesAndQueues(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator("--pprof")
	receiver := h.startReceiver()
	h.addNotifier("chat", receiver.URL, "types: Healthy")
	h.install(diffChart)
	receiver.waitFor("Revision 1 is healthy")

	for _, name := range []string{"addon", "addon-crd", "history-token", "notifier", "notifier-test"} {
		for _, series := range []string{
			`controller_runtime_reconcile_total{controller=%q,result="success"}`, `controller_runtime_reconcile_time_seconds_count{controller=%q}`,
			`workqueue_adds_total{controller=%q,`, `workqueue_work_duration_seconds_count{controller=%q,`,
		} {
			series = fmt.Sprintf(series, name)
			h.eventually(series+" to count", func() error {
				if got := op.metric(series); got < 1 {
					return fmt.Errorf("it is %v", got)
				}
				return nil
			})
		}
	}
	op.waitMetric(`workqueue_depth{controller="addon",`, 0)
	op.waitMetric(`controller_runtime_reconcile_errors_total{controller="legacy-bridge"}`, 0)
	if op.metric("process_resident_memory_bytes") <= 0 || op.metric("go_goroutines") <= 0 {
		t.Error("the metrics of the process and of Go are missing")
	}
	if code, _ := h.httpGet("http://"+op.MetricsAddr+"/debug/pprof/heap", ""); code != http.StatusOK {
		t.Errorf("a profile answered %d with --pprof", code)
	}
	op.stop()
	for line := range strings.Lines(op.output()) {
		if !ownLine.MatchString(line) {
			t.Errorf("an ordinary run printed an error, or the library's own progress: %s", line)
		}
	}
}
