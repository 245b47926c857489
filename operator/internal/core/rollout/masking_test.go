package rollout

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store/progress"
)

// The samples are what release 3dd1da4 stored for a password that was given, looked up, generated, or in manifests in a Secret.
func TestRevisionsOfTheLastReleaseHideTheirSecrets(t *testing.T) {
	data, err := os.ReadFile("testdata/masked-revisions.json")
	if err != nil {
		t.Fatal(err)
	}
	var revisions []*Revision
	if err := json.Unmarshal(data, &revisions); err != nil || len(revisions) != 4 {
		t.Fatalf("%d revisions: %v", len(revisions), err)
	}
	for _, r := range revisions {
		t.Run(r.Addon, func(t *testing.T) {
			r.Index()
			var secret, shown string
			var config object.Manifest
			for _, m := range r.Objects {
				plain, _ := base64.StdEncoding.DecodeString(field.At[string](m.Tree(), "data", "password"))
				secret += string(plain) + field.At[string](m.Tree(), "data", "derived")
				shown += string(field.JSON(r.Mask().Object(m)))
				if m.Is("ConfigMap") {
					config = m
				}
			}
			shown += string(r.Mask().Value(config.ObjectRef, field.Named("data", "pasted"), "db://"+secret))
			if strings.Contains(shown, secret) || !strings.Contains(shown, `"web:2"`) {
				t.Errorf("want the image and not %q in %s", secret, shown)
			}
			if field.Has(config.Tree(), field.Named("data", "derived")) && !r.Mask().Hides(config.ObjectRef, field.Named("data", "derived"), "short") {
				t.Error("an edit of the secret field is shown")
			}
		})
	}
}

func TestTheOldValueOfAChangeIsShownUntilItIsGone(t *testing.T) {
	id, path := object.Core("ConfigMap", "a", "web"), field.Named("data", "mode")
	after := func(earlier *Revision, phase progress.Phase, mode string) *Revision {
		config := object.Manifest{ID: id}.With(field.Tree{"data": field.Tree{"mode": mode}})
		login := object.Manifest{ID: object.Core("Secret", "a", "login")}.With(field.Tree{})
		return (&Revision{Render: Render{Objects: []object.Manifest{config, login}}}).After(earlier, progress.State{Phase: phase})
	}
	second := after(after(nil, progress.Complete, "first-mode"), progress.Complete, "second-mode")
	for phase, hidden := range map[progress.Phase]bool{progress.Applying: false, progress.Complete: true} {
		third := after(second, phase, "third-mode").Mask()
		if third.Hides(id.ObjectRef, path, "second-mode") || third.Hides(id.ObjectRef, path, "first-mode") != hidden {
			t.Errorf("after a revision in phase %s, the wrong values are masked", phase)
		}
	}
}
