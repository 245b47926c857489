package suspension

import "testing"

func TestAnObjectsSuspensionEndsAtADateOrATime(t *testing.T) {
	const start = `[{"kind":"Deployment","name":"web","until":"2030-01-31T00:00:00Z"}]`
	for text, want := range map[string]string{
		start: start,
		`[{"kind":"Deployment","name":"web","until":"2030-01-31"}]`:                start,
		`[{"kind":"Deployment","name":"web","until":"2030-01-31T01:00:00+01:00"}]`: start,
		`[{kind: Deployment, name: web, until: 2030-01-31}]`:                       start,
		`[{kind: Deployment, name: web, until: 2030-01-31T00:00:00Z}]`:             start,
		`[{"kind":"Pod","name":"web"}]`:                                            `[{"kind":"Pod","name":"web"}]`,
	} {
		all, err := Parse(text)
		if got := all.Encode(); err != nil || got != want {
			t.Errorf("%s is read as %s, with the error %v; want %s", text, got, err, want)
		}
	}
}

func TestASuspensionOfObjectsThatCannotBeReadIsRefused(t *testing.T) {
	for _, text := range []string{`[{"name":"web","until":"tomorrow"}]`, `[{"name":"web","till":"2030-01-31"}]`, `[{"kind":"Pod"}]`, "web"} {
		if all, err := Parse(text); err == nil {
			t.Errorf("%s is read as %s", text, all.Encode())
		}
	}
}
