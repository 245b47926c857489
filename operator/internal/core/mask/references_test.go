package mask

import (
	"testing"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// hidesVariable reports whether a value that someone gives to a variable is masked, in an addon that is one pod.
func hidesVariable(t *testing.T, podSpec, name, value string) bool {
	t.Helper()
	tree, err := field.Decode([]byte(`{"spec": ` + podSpec + `}`))
	if err != nil {
		t.Fatal(err)
	}
	item, err := field.Parse(`.spec.containers[name="a"].env[name="` + name + `"]`)
	if err != nil {
		t.Fatal(err)
	}
	pod := manifestOf("v1", "Pod", tree)
	m := Masker{Vocabulary: NewVocabulary([]object.Manifest{pod}, nil, nil)}
	added := m.Hides(pod.ObjectRef, item, field.Tree{"name": name, "value": value})
	changed := m.Hides(pod.ObjectRef, append(item, field.Named("value")...), value)
	if added != changed {
		t.Errorf("%s: masked is %t when it is added, and %t when it is changed", name, added, changed)
	}
	return changed
}

func TestAPastedPasswordIsMaskedHoweverThePodReadsItsSecret(t *testing.T) {
	for podSpec, want := range map[string]bool{
		`{"containers": [{"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "login"}}}]}]}`: true,
		`{"containers": [{"envFrom": [{"secretRef": {"name": "login"}}]}]}`:                            true,
		`{"volumes": [{"name": "a", "secret": {"secretName": "login"}}]}`:                              true,
		`{"volumes": [{"name": "a", "projected": {"sources": [{"secret": {"name": "login"}}]}}]}`:      true,
		`{"volumes": [{"name": "secret", "configMap": {"name": "secret"}}]}`:                           false,
	} {
		if hidesVariable(t, podSpec, "DSN", "n3w-t0k3n") != want {
			t.Errorf("%s: want masked to be %t", podSpec, want)
		}
	}
}

func TestAVariableThatIsNamedLikeACredentialIsMaskedInAnyAddon(t *testing.T) {
	for name, want := range map[string]bool{"AWS_SECRET_ACCESS_KEY": true, "DB_PASSWORD": true, "TOKEN_FILE": false, "LEVEL": false} {
		if hidesVariable(t, "{}", name, "short") != want {
			t.Errorf("%s: want masked to be %t", name, want)
		}
	}
}
