package waves

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func planOf(t *testing.T, text string) (Plan, string, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "plan.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	plan, err := ReadPlan(filepath.Join(dir, "plan.yaml"))
	if err == nil {
		err = plan.Resolve([]string{"arn:eks:cluster/eu-2", "canary", "eu-1", "us-1"})
	}
	return plan, dir, err
}

func TestAPlanReadsTheSameHoweverItWasSaved(t *testing.T) {
	const text = "kustomize: clusters/{context}\nsoak: 10m\nwaves:\n- {contexts: [canary], soak: 1h}\n- contexts: ['*eu-*']\n- contexts: ['*']\n"
	for _, form := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text + "---\n# nothing\n"} {
		plan, dir, err := planOf(t, form)
		if err != nil {
			t.Fatalf("%q: %v", form, err)
		}
		got := fmt.Sprint(plan.Waves[1].Contexts, plan.Waves[2].Contexts, plan.SoakOf("canary"), plan.SoakOf("us-1"), plan.Kustomize)
		if want := fmt.Sprint([]string{"arn:eks:cluster/eu-2", "eu-1"}, []string{"us-1"}, time.Hour, 10*time.Minute, filepath.Join(dir, "clusters/{context}")); got != want {
			t.Errorf("%q: got %s, want %s", form, got, want)
		}
	}
}

func TestAContextKeepsItsWavesSoakWhenFlagsNameIt(t *testing.T) {
	plan, err := parsePlan([]byte("soak: 1m\nwaves: [{contexts: [eu-1]}, {contexts: [eu-*], soak: 1h}]"))
	plan.Waves, plan.Replaced = []Wave{{Contexts: []string{"eu-1", "eu-2", "us"}}}, plan.Waves
	if got := fmt.Sprint(plan.SoakOf("eu-1"), plan.SoakOf("eu-2"), plan.SoakOf("us"), err); got != "1m0s 1h0m0s 1m0s <nil>" {
		t.Errorf("the soaks are %s", got)
	}
}

func TestABadPlanIsAUsageErrorThatNamesTheCause(t *testing.T) {
	const waves = "\nwaves: [{contexts: [canary]}]"
	for text, want := range map[string]string{
		"":                                 "one document",
		"soak: 1m":                         "no waves",
		"saok: 1m" + waves:                 `unknown field "saok"`,
		"soak: ten" + waves:                `"ten"`,
		"maxUnreachable: -1" + waves:       "negative",
		"maxUnreachable: 10%" + waves:      "maxUnreachable",
		"soak: -1m" + waves:                "negative",
		"soak: 1m\nsoak: 0s" + waves:       "soak",
		"files: [a]\nkustomize: b" + waves: "not both",
		"waivers: [{addon: a}]" + waves:    "waivers[0]",
		"waves: [{contexts: [asia-*]}]":    `wave 1: the kubeconfig has no context named "asia-*"`,
		"waves: [{}]":                      "wave 1",
		"waves: [{contexts: ['*']}, {contexts: [eu-1]}]": "an earlier wave has",
		"waves: [{contexts: ['*']}, {contexts: [eu-*]}]": "no context of its own",
	} {
		if _, _, err := planOf(t, text); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestProgressIsATableOnATerminalAndLinesElsewhere(t *testing.T) {
	for terminal, want := range map[bool]string{
		true:  "\x1b[H\x1b[2JWave 1.\nWAVE  CONTEXT  STATE       LATEST\n1     canary   NotStarted  soaking\\x1b\n2     eu       NotStarted\n\n",
		false: " [canary] soaking\\x1b\n",
	} {
		var out strings.Builder
		p := Progress{Printer: output.New(&out)}
		p.Printer.Terminal = terminal
		p.add("canary", 1)
		p.add("eu", 2)
		p.headline("Wave 1.")
		if p.say("canary", "soaking\x1b"); !strings.HasSuffix(out.String(), want) || strings.Contains(out.String(), "\x1b") != terminal {
			t.Errorf("got %q, want it to end in %q", out.String(), want)
		}
	}
}
