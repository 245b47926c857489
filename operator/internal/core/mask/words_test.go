package mask

import (
	"encoding/base64"
	"testing"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

func manifestOf(apiVersion, kind string, tree field.Tree) object.Manifest {
	return object.Manifest{ID: object.Named(apiVersion, kind, "a", "web")}.With(tree)
}

func TestTextThatOthersWriteIsMaskedIfItCouldBeAPassword(t *testing.T) {
	settings := manifestOf("v1", "ConfigMap", field.Tree{"data": field.Tree{"file": "forward upstream.example.com"}})
	login := manifestOf("v1", "Secret", field.Tree{"data": field.Tree{"phrase": base64.StdEncoding.EncodeToString([]byte("open the door"))}})
	pod, custom := manifestOf("v1", "Pod", nil), manifestOf("example.com/v1", "Thing", nil)
	with := Masker{Vocabulary: NewVocabulary([]object.Manifest{settings, login}, nil, nil)}
	without := Masker{Vocabulary: NewVocabulary([]object.Manifest{settings}, nil, nil)}
	for _, c := range []struct {
		object     object.Manifest
		path, text string
		hidden     bool
	}{
		{settings, ".data.file", "forward upstream.example.com 10.100.200.53:53", false},
		{settings, ".data.file", "forward upstream.example.com token n3w-t0k3n", true},
		{settings, ".data.file", "\x1b]0;title\a", false},
		{settings, ".data.pin", "48151623", true},
		{settings, ".metadata.annotations.restartedAt", "2026-03-01T14:30:00+01:00", false},
		{settings, ".metadata.annotations.note", "n3w-t0k3n", true},
		{settings, ".metadata.labels.note", "open the door", true},
		{pod, `.spec.containers[name="a"].args`, "--enable-something=true", false},
		{pod, `.spec.containers[name="a"].args`, "--token=n3w-t0k3n", true},
		{pod, `.spec.containers[name="a"].image`, "registry.example.com/web:1.2.3", false},
		{pod, `.spec.containers[name="a"].imagePullPolicy`, "IfNotPresent", false},
		{custom, ".spec.anything", "n3w-t0k3n", true},
		{custom, ".spec.image", "registry.example.com/web:1.2.3", false},
	} {
		path, err := field.Parse(c.path)
		if err != nil {
			t.Fatal(err)
		}
		if with.Hides(c.object.ObjectRef, path, c.text) != c.hidden {
			t.Errorf("%q in %s: want masked to be %t", c.text, c.path, c.hidden)
		}
		if without.Hides(c.object.ObjectRef, path, c.text) {
			t.Errorf("%q is masked in an addon that has no secrets", c.text)
		}
	}
}

func TestOnlyAGeneratedValueThatCouldBeAPasswordCountsAsALeak(t *testing.T) {
	certificate, _ := decoyCA()
	render := func(text string) []object.Manifest {
		return []object.Manifest{manifestOf("v1", "ConfigMap", field.Tree{"data": field.Tree{"a": text}})}
	}
	for text, want := range map[string]bool{"x7Kq29LmZp": true, "x7Kq2": false, "2026-03-01T14:30:00Z": false, string(certificate): false} {
		if LeaksGenerated(render(text), render("other")) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

func TestABranchOnASecretMasksOnlyWhatIsInIt(t *testing.T) {
	objects := []object.Manifest{manifestOf("v1", "ConfigMap", field.Tree{"data": field.Tree{"image": "web:1", "extra": "yes"}})}
	decoys := []object.Manifest{manifestOf("v1", "ConfigMap", field.Tree{"data": field.Tree{"image": "web:1"}})}
	m := Masker{Secrets: Find(Mark(objects), decoys, nil)}
	if m.Hides(config, field.Named("data", "image"), "web:1") || !m.Hides(config, field.Named("data", "extra"), "yes") {
		t.Errorf("it is shown as %s", field.JSON(m.Object(objects[0])))
	}
}
