package setup

import "testing"

func TestEveryDocumentOfAValuesFileCounts(t *testing.T) {
	settings, err := ParseValues([]byte("\ufeffreplicas: 2\r\nroles: true\r\n---\r\nroles: null\r\nconcurrency: 1000000\r\n"))
	if want := `{"concurrency":1000000,"replicas":2,"roles":null}`; err != nil || sorted(t, settings) != want {
		t.Errorf("got %s (%v), want %s", settings, err, want)
	}
}
