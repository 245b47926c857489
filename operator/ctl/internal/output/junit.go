package output

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"slices"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// WriteJUnit writes a suite for each cluster. Characters that XML cannot hold are spelled out, as they are in a terminal.
func (r Report) WriteJUnit(path string) error {
	var report reportXML
	for _, entry := range r.Entries {
		name := Text(cmp.Or(entry.Context, r.Name))
		if len(report.Suites) == 0 || report.Suites[len(report.Suites)-1].Name != name {
			report.Suites = append(report.Suites, suiteXML{Name: name})
		}
		suite := &report.Suites[len(report.Suites)-1]
		for _, c := range slices.Concat([]Entry{entry}, entry.Parts) {
			element := c.element(name)
			suite.Cases = append(suite.Cases, element)
			suite.count(element)
			report.count(element)
		}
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

func (e Entry) element(class string) caseXML {
	element := caseXML{Name: Text(cmp.Or(e.Name, "cluster")), Class: class, Time: fmt.Sprintf("%.3f", e.Time.Seconds())}
	problem := &problemXML{Type: Text(e.Reason), Message: Lines(e.Message), Body: Lines(e.Details)}
	switch {
	case e.Skipped:
		element.Skipped = problem
	case e.Code == exit.Yes:
		element.Output = problem.Body
	case e.Code == exit.No, e.Code == exit.TimedOut:
		element.Failure = problem
	default:
		element.Error = problem
	}
	return element
}

type totals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (t *totals) count(c caseXML) {
	t.Tests++
	switch {
	case c.Failure != nil:
		t.Failures++
	case c.Error != nil:
		t.Errors++
	case c.Skipped != nil:
		t.Skipped++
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
