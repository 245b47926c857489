package main

import "testing"

func TestOnlyTheDocumentedGoAPIIsHeld(t *testing.T) {
	for line, held := range map[string]bool{
		"- ./store.Client.At: removed":                           true,
		"- ./store.Event.Seq: changed from uint64 to int64":      true,
		"- ./store.Memo.Since: removed":                          true,
		"- ./store.Memo: removed":                                true,
		"- ./store.Client.Query, method set of *Client: removed": true,
		"- ./addons/api/v1.(*Addon).ReleaseName: removed":        true,
		"- package ballast.sh/ballast/store: removed":            true,
		"- package ballast.sh/ballast/addons/api/v1: removed":    true,
		"- ./store.(*Log).Begin: removed":                        false,
		"- ./store.Memo.Progress: removed":                       false,
		"- ./store.Client.Backup: removed":                       false,
		"- ./store.Types: removed":                               false,
		"- ./addons.NewerBuiltin: removed":                       false,
		"- package ballast.sh/ballast/addons: removed":           false,
	} {
		if got := promisedBreaks(line + "\n"); (len(got) == 1) != held {
			t.Errorf("%s: the breaks are %q, and held is %t", line, got, held)
		}
	}
}
