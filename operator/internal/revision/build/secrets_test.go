package build

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/store/progress"
)

// forms are what a template can make of a secret, as pipelines that give text.
var forms = []string{
	"toString", "b64enc", "b32enc", "sha256sum", "sha1sum | trunc 8", "adler32sum", "upper", "trunc 4", "substr 2 7",
	`splitList "-" | first`, `splitList "-" | last`, `splitList "-" | join "/"`, `printf "db://user:%s@host"`, `printf "%x"`,
	"urlquery", "toJson", "shuffle", "repeat 2", "swapcase", `replace "a" "b"`,
}

// uses put a form, $form, into the spec of an object, and branch on the secret itself.
var uses = []string{
	`text: {{ quote $form }}`,
	`list: [plain, {{ quote $form }}]`,
	`env: [{name: A, value: plain}, {name: B, value: {{ quote $form }}}]`,
	`named: [{name: {{ quote $form }}}]`,
	`keyed: { {{ quote $form }}: plain }`,
	`file: {{ printf "a: 1\nb: %s\n" $form | quote }}`,
	`tail: {{ trunc -3 .Values.password | quote }}`,
	`pieces: {{ splitList "-" .Values.password | toJson }}`,
	`number: {{ .Values.pin }}`,
	`branch: {{ if eq .Values.password "FIRST" }}it-is-the-first{{ else }}plain{{ end }}`,
	`{{ if hasPrefix (trunc 3 "FIRST") .Values.password }}extra: it-is-the-first{{ else }}plain: plain{{ end }}`,
}

// secretRevision renders a revision as the operator would, with the password from a Secret, or else from the spec.
func secretRevision(t *rapid.T, b *Builder, archive addons.Archive, earlier *rollout.Revision, password, image string, secret bool) *rollout.Revision {
	spec := &ResolvedSpec{addon: &v1.Addon{}, secret: secret}
	spec.addon.Name, spec.addon.Spec.ValuesYAML = "a", "image: "+image
	values := field.JSON(field.Tree{"password": password, "pin": 481500 + len(password)})
	if spec.files = []rollout.ValuesFile{{Source: "Secret a/b key values.yaml", Data: values}}; !secret {
		spec.files[0].Source, spec.files[0].Data = "ConfigMap a/b key values.yaml", []byte("{password: public-text, pin: 7}")
	}
	cluster, request := addons.Cluster{Version: "v1.34.3"}, Request{Spec: spec}
	err := spec.merge()
	output, renderErr := b.Renderer.Render(t.Context(), request.input(archive, rollout.Release{}, cluster))
	draft := &Draft{Archive: archive}
	draft.Objects, draft.Secret = rendered.Manifests(output.Objects), secret
	if findErr := b.findSecrets(t.Context(), request, draft, cluster); err != nil || renderErr != nil || findErr != nil {
		t.Fatal(err, renderErr, findErr)
	}
	return draft.After(earlier, progress.State{Phase: progress.Complete})
}

func specOf(rev *rollout.Revision) (object.Manifest, field.Tree) {
	return rev.Objects[0], field.At[field.Tree](rev.Objects[0].Tree(), "spec")
}

// texts lists the keys and values in a part of an object that the template does not spell out itself.
func texts(node any, template string) (all []string) {
	for key, inner := range field.At[field.Tree](node) {
		all = append(append(all, texts(key, template)...), texts(inner, template)...)
	}
	for _, inner := range field.At[[]any](node) {
		all = append(all, texts(inner, template)...)
	}
	if text := fmt.Sprint(node); all == nil && !strings.ContainsAny(text[:min(len(text), 1)], "[") && !strings.HasPrefix(text, "map[") &&
		(!strings.Contains(template, text) || text == "it-is-the-first") {
		all = []string{text}
	}
	return all
}

func TestNoFormOfASecretIsShownAndAnImageIs(t *testing.T) {
	renderer := addons.NewRenderer()
	defer renderer.Close()
	b := &Builder{Renderer: renderer}
	passwords := rapid.StringMatching(`[a-zA-Z0-9!#$%*+/@^~]{5,9}(-[a-zA-Z0-9]{4,6}){0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		first, second := passwords.Draw(t, "first"), passwords.Draw(t, "second")
		form := strings.Join(rapid.SliceOfN(rapid.SampledFrom(forms), 1, 3).Draw(t, "forms"), " | ")
		used := rapid.SliceOfNDistinct(rapid.SampledFrom(uses), 1, 3, rapid.ID).Draw(t, "uses")
		body := "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\nspec:\n  image: {{ .Values.image }}\n  " + strings.Join(used, "\n  ")
		archive, err := addons.Pack(fstest.MapFS{
			"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: a, version: 1.0.0}")},
			"templates/a.yaml": {Data: []byte("{{ $form := .Values.password | " + form + " }}\n" + strings.ReplaceAll(body, "FIRST", first))},
		})
		if err != nil {
			t.Fatal(err)
		}
		one := secretRevision(t, b, archive, nil, first, "web:1", true)
		two := secretRevision(t, b, archive, one, second, "web:2", true)
		three := secretRevision(t, b, archive, two, "", "web:3", false)
		_, public := specOf(three)
		// Each revision shows its own values, those that it replaces, and those after someone has edited them.
		for _, pair := range [][2]*rollout.Revision{{one, one}, {two, one}, {two, two}, {three, two}, {three, one}} {
			manifest, spec := specOf(pair[1])
			delete(spec, "image")
			secrets := texts(spec, body+fmt.Sprint(public))
			for _, key := range []string{"text", "file"} {
				if text, has := spec[key].(string); has {
					spec[key] = text + " edited"
				}
			}
			shown := string(pair[0].Mask().Value(manifest.ObjectRef, field.Named("spec"), spec))
			for _, secret := range secrets {
				quoted := strings.Trim(string(field.JSON(secret)), `"`)
				if strings.Contains(shown, `"`+quoted+`"`) || strings.Contains(shown, `"`+quoted+" edited") || strings.Contains(shown, ":"+quoted+",") ||
					strings.Contains(shown, ":"+quoted+"}") || strings.Contains(shown, base64.StdEncoding.EncodeToString([]byte(first))) {
					t.Fatalf("%q shows in %s", secret, shown)
				}
			}
		}
		for _, image := range []string{"web:1", "web:2", "someone's"} {
			if two.Mask().Hides(two.Objects[0].ObjectRef, field.Named("spec", "image"), image) {
				t.Fatalf("the image %s is masked", image)
			}
		}
	})
}

func TestACauseNamesNoKeyThatComesOrGoesWithinASecret(t *testing.T) {
	old, next := field.Tree{"tokens": field.Tree{"sk_one": "a"}, "db": field.Tree{"password": "a"}}, field.Tree{"tokens": field.Tree{"sk_two": "a"}, "db": field.Tree{"password": "b"}}
	if got := fmt.Sprint(changedKeys(nil, old, next, []string{"sk_one", "sk_two"})); got != "[db.password tokens]" {
		t.Errorf("it names %s", got)
	}
}

func TestStoredValuesThatRepeatAKeyStillOpen(t *testing.T) {
	rev := &rollout.Revision{Render: rollout.Render{Spec: field.JSON(v1.AddonSpec{ValuesYAML: "a: 1\na: 2"})}}
	if values, err := ValuesOf(rev, addons.Archive{}, false); err != nil || fmt.Sprint(values) != "map[a:2]" {
		t.Errorf("got %v and %v", values, err)
	}
}
