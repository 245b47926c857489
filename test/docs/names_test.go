package docs

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

// Users search the manual for the name that a status, an alert or a dashboard shows them.
func TestTheManualHasEveryNameThatBallastReports(t *testing.T) {
	const constant = `(?m)^\t\w+ +(?:\w+ )?= "([A-Z]\w+)"$`
	for _, names := range []struct{ sources, pattern, page string }{
		{"store/event.go", constant, "docs/reference/status.md"},
		{"operator/internal/process/metrics/*.go", `"(ballast_\w+)"`, "docs/reference/status.md"},
		{"addons/internal/fault/fault.go", constant, "docs/guides/runbook.md"},
		{"operator/internal/core/problem/problem.go", constant, "docs/guides/runbook.md"},
		{"charts/ballast/alerts.yaml", `alert: (\w+)`, "docs/guides/runbook.md"},
		{"charts/ballast/values.yaml", `(?m)^(\w+):`, "docs/reference/settings.md"},
	} {
		page := read(t, names.page)
		for _, name := range namesIn(t, names.sources, names.pattern) {
			// A problem that is being retried shows only as a message.
			if name != "Retrying" && !regexp.MustCompile("`"+name+"[`.]").MatchString(page) {
				t.Errorf("%s lacks %s, which is in %s", names.page, name, names.sources)
			}
		}
	}
}

// namesIn returns what the pattern's group matches in some files, apart from tests.
func namesIn(t *testing.T, glob, pattern string) (names []string) {
	t.Helper()
	files, err := fs.Glob(repository, glob)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, file), -1) {
			names = append(names, match[1])
		}
	}
	if len(names) == 0 {
		t.Fatalf("found no names in %s", glob)
	}
	return names
}
