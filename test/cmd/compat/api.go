package main

import (
	"slices"
	"strings"
)

// promised is the Go API that the manual shows: the Addon types, and store.Client with what it sends and returns. Each entry
// also covers its fields and methods. Of an event's memo, only the fields that docs/contributing/formats.md names are held.
var promised = []string{
	"./addons/api/v1",
	"./store.Client", "./store.Query", "./store.Cursor", "./store.Page", "./store.Moment", "./store.Summary",
	"./store.Event", "./store.Type", "./store.Author", "./store.Object", "./store.Change",
	"./store.Memo.Created", "./store.Memo.Since", "./store.Memo.Passes", "./store.Memo.Observation",
	"./store.Observation.Pods", "./store.Pods",
}

// announced are the breaks for which CHANGELOG.md has an upgrade step. The list starts empty after each release.
var announced = []string{"./store.Client.Backup", "ballast.sh_addons.yaml: v1.status has another map type"}

// promisedBreaks picks, from apidiff's report of incompatible changes, those that touch what is promised.
func promisedBreaks(report string) (breaks []string) {
	for line := range strings.Lines(report) {
		subject := subjectOf(line)
		touches := func(name string) bool { return within(subject, name) || within(name, subject) }
		if slices.ContainsFunc(promised, touches) && !slices.Contains(announced, subject) {
			breaks = append(breaks, strings.TrimSpace(line))
		}
	}
	return breaks
}

var plainName = strings.NewReplacer("- ", "", "package "+module, ".", "(*", "", ")", "")

// subjectOf returns what a line of the report is about, such as ./store.Client.At.
func subjectOf(line string) string {
	subject, _, _ := strings.Cut(line, ":")
	subject, _, _ = strings.Cut(subject, ",")
	return plainName.Replace(subject)
}

func within(name, outer string) bool { return strings.HasPrefix(name+".", outer+".") }
