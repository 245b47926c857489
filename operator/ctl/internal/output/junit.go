package output

import (
	"encoding/xml"
	"fmt"
	"os"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// JUnitSuite is one cluster's cases.
type JUnitSuite struct {
	Name  string
	Cases []JUnitCase
}

// JUnitCase is one addon's result.
type JUnitCase struct {
	Name string
	Time time.Duration
	// Code is Yes for a pass, No or TimedOut for a failure, and anything else for an error.
	Code exit.Code
	// Skipped is set for a case that has no result.
	Skipped bool
	// Reason is one word, and Message one line. Both are shown only if the case did not pass.
	Reason, Message string
	// Details is the body of a failure or an error, or the output of a pass.
	Details string
}

// AddJUnitCase puts a case into the last suite if that has the name, and otherwise into a new one.
func AddJUnitCase(suites []JUnitSuite, name string, c JUnitCase) []JUnitSuite {
	if len(suites) == 0 || suites[len(suites)-1].Name != name {
		suites = append(suites, JUnitSuite{Name: name})
	}
	last := &suites[len(suites)-1]
	last.Cases = append(last.Cases, c)
	return suites
}

// WriteJUnit writes a report. Characters that XML cannot hold are spelled out, as they are in a terminal.
func WriteJUnit(path string, suites []JUnitSuite) error {
	var report reportXML
	for _, suite := range suites {
		element := suiteXML{Name: Text(suite.Name)}
		for _, c := range suite.Cases {
			element.Cases = append(element.Cases, c.element(element.Name))
			element.count(c.Code)
			report.count(c.Code)
		}
		report.Suites = append(report.Suites, element)
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		err = os.WriteFile(path, []byte(xml.Header+string(data)+"\n"), 0o644)
	}
	if err != nil {
		return fmt.Errorf("writing the JUnit report: %w", err)
	}
	return nil
}

func (c JUnitCase) element(class string) caseXML {
	element := caseXML{Name: Text(c.Name), Class: class, Time: fmt.Sprintf("%.3f", c.Time.Seconds())}
	problem := &problemXML{Type: Text(c.Reason), Message: Lines(c.Message), Body: Lines(c.Details)}
	switch {
	case c.Skipped:
		element.Skipped = problem
	case c.Code == exit.Yes:
		element.Output = problem.Body
	case failure(c.Code):
		element.Failure = problem
	default:
		element.Error = problem
	}
	return element
}

func failure(code exit.Code) bool { return code == exit.No || code == exit.TimedOut }

type totals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

func (t *totals) count(code exit.Code) {
	t.Tests++
	if failure(code) {
		t.Failures++
	} else if code != exit.Yes {
		t.Errors++
	}
}

type reportXML struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suites []suiteXML `xml:"testsuite"`
}

type suiteXML struct {
	Name string `xml:"name,attr"`
	totals
	Cases []caseXML `xml:"testcase"`
}

type caseXML struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *problemXML `xml:"failure"`
	Error   *problemXML `xml:"error"`
	Skipped *problemXML `xml:"skipped"`
	Output  string      `xml:"system-out,omitempty"`
}

type problemXML struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}
