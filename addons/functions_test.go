package addons_test

import (
	"strings"
	"testing"
)

func TestTheFunctionsThatHelm4AddsAreDefined(t *testing.T) {
	for actions, want := range map[string]string{
		`{{ dict "a" 1 | mustToYaml }}`:                                                                                  "a: 1",
		`{{ dict "a" 1 | mustToToml | trim }}`:                                                                           "a = 1",
		`{{ tpl "{{ mustToYaml .a }}" (dict "a" true) }}`:                                                                "true",
		`{{ mustToDuration "90s" }} {{ mustToDuration 2.5 }} {{ mustToDuration " 60 " }}`:                                "1m30s 2.5s 1m0s",
		`{{ durationSeconds "1m" }} {{ durationMilliseconds 2 }} {{ durationDays "36h" }} {{ durationHours "soon" }}`:    "60 2000 1.5 0",
		`{{ durationRoundTo "100s" "1m" }} {{ durationTruncateTo (mustToDuration 100) 60 }} {{ durationRoundTo 1 "x" }}`: "2m0s 1m0s 1s",
	} {
		expect(t, printed(t, printing(actions).input(t)), want)
	}
	for _, call := range []string{`mustToYaml (float64 "NaN")`, `mustToToml (dict "a" (list nil))`, `mustToDuration "soon"`, `mustToDuration 1e30`} {
		name, _, _ := strings.Cut(call, " ")
		expectRenderError(t, printing("{{ "+call+" }}").input(t), "RenderFailed", "error calling "+name)
	}
}

func TestACounterThatAControllerKeepsIsNotApplied(t *testing.T) {
	exported := strings.Replace(deployment(""), "name: web", `name: web, annotations: {deployment.kubernetes.io/revision: "7"}`, 1)
	expect(t, string(renderOne(t, exported)), string(renderOne(t, deployment(""))))
}
