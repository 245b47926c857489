package render

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"ballast.sh/ballast/addons/excerpt"
	"ballast.sh/ballast/addons/internal/fault"
)

const withheld = "the cause is withheld, as it may quote a secret"

var (
	// frame is the start of text/template's error. Each include adds one.
	frame = regexp.MustCompile(`(?s)^template: ([^:]+):(\d+):\d+: executing ".*?" at <.*?>: `)
	// refusal is Helm's form for fail and required.
	refusal = regexp.MustCompile(`(?s)^execution error at \(([^:]+):(\d+):\d+\): (.*)$`)
	// aboutTypes matches the causes that are made of Go types and the template's own field names.
	aboutTypes = regexp.MustCompile(`^(nil pointer evaluating |can't evaluate field |wrong type for value; |` +
		`wrong number of args for |invalid value; expected )[\w .;:*{}\[\]]+$`)
	calling = regexp.MustCompile(`^error calling \w+`)
)

// explain returns a template's error in a form that is safe to show. If the values hold secrets, masking by substring would miss
// b64enc and the like. So the message is rebuilt from the chart's own source and fixed words.
func (j *job) explain(err error) error {
	message := err.Error()
	if failure, ok := errors.AsType[*fault.Error](j.lookups.failure); ok {
		return failure
	}
	// Templates are parsed before they see any value.
	if !j.secret() || strings.HasPrefix(message, "parse error ") {
		return err
	}
	sources := map[string]string{}
	collect(j.chart, sources)
	file, line, cause := innermost(message, sources)
	if file == "" {
		return errors.New("a template failed: " + withheld)
	}
	if j.lookups.failure != nil {
		cause = j.lookups.failure.Error()
	}
	return fmt.Errorf("%s:%d: at <%s>: %s", file, line, sourceLine(sources[file], line), cause)
}

func collect(c *chart.Chart, sources map[string]string) {
	for _, template := range c.Templates {
		sources[path.Join(c.ChartFullPath(), template.Name)] = string(template.Data)
	}
	for _, sub := range c.Dependencies() {
		collect(sub, sources)
	}
}

// innermost finds the template line that failed, through any includes. It does not follow tpl, whose text comes from the values.
func innermost(message string, sources map[string]string) (file string, line int, cause string) {
	if match := refusal.FindStringSubmatch(message); match != nil && sources[match[1]] != "" {
		line, _ = strconv.Atoi(match[2])
		return match[1], line, ifLiteral(match[3], sources)
	}
	for {
		match := frame.FindStringSubmatch(message)
		if match == nil || sources[match[1]] == "" {
			return file, line, safeCause(message)
		}
		file = match[1]
		line, _ = strconv.Atoi(match[2])
		message = message[len(match[0]):]
		if inner, ok := strings.CutPrefix(message, "error calling include: "); ok && frame.MatchString(inner) {
			message = inner
		}
	}
}

// ifLiteral returns the message of a fail or a required only if it is a string literal in the chart. A computed one may hold a secret.
func ifLiteral(complaint string, sources map[string]string) string {
	for _, source := range sources {
		for _, literal := range []string{strconv.Quote(complaint), "`" + complaint + "`"} {
			if strings.Contains(source, "fail "+literal) || strings.Contains(source, "required "+literal) {
				return complaint
			}
		}
	}
	return "the chart refuses these values; its message is withheld, as it may quote a secret"
}

func safeCause(cause string) string {
	if aboutTypes.MatchString(cause) {
		return cause
	}
	if call := calling.FindString(cause); call != "" {
		return call + ": " + withheld
	}
	return withheld
}

func sourceLine(source string, number int) string {
	lines := strings.Split(source, "\n")
	if number < 1 || number > len(lines) {
		return ""
	}
	return excerpt.Of(strings.TrimSpace(lines[number-1]), 200)
}
