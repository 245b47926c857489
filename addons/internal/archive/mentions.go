package archive

import (
	"bytes"
	"slices"
)

// Unmentioned returns those of the words that are in no file of a chart or its subcharts. A damaged archive mentions fewer.
func (a Archive) Unmentioned(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	words = slices.Clone(words)
	strike := func(content []byte) {
		words = slices.DeleteFunc(words, func(word string) bool { return bytes.Contains(content, []byte(word)) })
	}
	s := scanner{visit: strike}
	_ = s.scan(bytes.NewReader(a.Data), 0)
	strike(s.chartYAML)
	return words
}
