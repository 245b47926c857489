package setup

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// sorted gives settings as JSON with its keys in order.
func sorted(t *testing.T, settings Settings) string {
	t.Helper()
	text, err := yaml.YAMLToJSON(settings)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// given merges arguments of --set.
func given(t *testing.T, sets ...string) Settings {
	t.Helper()
	settings := noSettings()
	for _, set := range sets {
		change, err := ParseSet(set)
		if err != nil {
			t.Fatalf("%s: %v", set, err)
		}
		if settings, err = settings.With(change); err != nil {
			t.Fatal(err)
		}
	}
	return settings
}

func TestSetKeepsWhatWasTyped(t *testing.T) {
	for set, want := range map[string]string{
		`replicas=2`:                          `{"replicas":2}`,
		`storage.pvc.enabled=true`:            `{"storage":{"pvc":{"enabled":true}}}`,
		`image.tag=1.10`:                      `{"image":{"tag":"1.10"}}`,
		`image.tag=007`:                       `{"image":{"tag":"007"}}`,
		`image.tag="7"`:                       `{"image":{"tag":"7"}}`,
		`a=no`:                                `{"a":"no"}`,
		`a=`:                                  `{"a":""}`,
		`proxy.noProxy=.corp,a=b`:             `{"proxy":{"noProxy":".corp,a=b"}}`,
		`nodeSelector.example\.com/pool=core`: `{"nodeSelector":{"example.com/pool":"core"}}`,
		`tolerations=[{operator: Exists}]`:    `{"tolerations":[{"operator":"Exists"}]}`,
	} {
		if got := sorted(t, given(t, set)); got != want {
			t.Errorf("%s gave %s, want %s", set, got, want)
		}
	}
}

func TestMalformedInputIsRefused(t *testing.T) {
	for _, set := range []string{"", "replicas", "=2", "a..b=1", "a.=1", "tolerations[0].key=x", "a=[1,"} {
		if got, err := ParseSet(set); err == nil {
			t.Errorf("--set %q gave %s", set, got)
		}
	}
	for _, file := range []string{"- a", "text", "a: [", "a: 1\na: 2"} {
		if got, err := ParseValues([]byte(file)); err == nil {
			t.Errorf("the values %q gave %s", file, got)
		}
	}
	for _, reference := range []string{"", "https://r.example/b", "r.example/B", "b:", "b@sha256:1", "b c"} {
		if got, err := ParseImage(reference); err == nil {
			t.Errorf("--image %q gave %s", reference, got)
		}
	}
}

func TestLaterSettingsMergeAndNullForgets(t *testing.T) {
	got := given(t, "nodeSelector.a=x", "nodeSelector.b=y", "replicas=2", "nodeSelector.a=null", "replicas=null")
	if diff := cmp.Diff(`{"nodeSelector":{"b":"y"}}`, sorted(t, got)); diff != "" {
		t.Error(diff)
	}
}

func TestANewImageLeavesNothingOfTheOldOne(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	last := given(t, "image.repository=old", "image.tag=old", "image.digest="+digest, "image.pullPolicy=Never")
	for reference, want := range map[string]string{
		"localhost:5000/b":      `{"image":{"pullPolicy":"Never","repository":"localhost:5000/b"}}`,
		"[::1]:5000/a/b:1.10":   `{"image":{"pullPolicy":"Never","repository":"[::1]:5000/a/b","tag":"1.10"}}`,
		"b:5000":                `{"image":{"pullPolicy":"Never","repository":"b","tag":"5000"}}`,
		"r.example/b@" + digest: `{"image":{"digest":"` + digest + `","pullPolicy":"Never","repository":"r.example/b"}}`,
	} {
		change, err := ParseImage(reference)
		if err != nil {
			t.Fatalf("%s: %v", reference, err)
		}
		got, err := last.With(change)
		if err != nil || sorted(t, got) != want {
			t.Errorf("%s gave %s (%v), want %s", reference, got, err, want)
		}
	}
}

func TestEveryVersionOfTheRecordIsRead(t *testing.T) {
	sample := map[string]string{"version": "1", "values.yaml": "image:\n  repository: r.example/b\nreplicas: 2\n"}
	settings, err := decodeRecord(sample)
	if err != nil || sorted(t, settings) != `{"image":{"repository":"r.example/b"},"replicas":2}` {
		t.Errorf("version 1 gave %s, %v", settings, err)
	}
	sample["version"] = "2"
	if _, err := decodeRecord(sample); err == nil {
		t.Error("a newer format was read as if it were known")
	}
}
