package release

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store"
)

func TestAResumeThatLetsAnUninstallEndHasSucceeded(t *testing.T) {
	deployment := store.Object{Kind: "Deployment", Name: "dns"}
	addon := &v1.Addon{ObjectMeta: metav1.ObjectMeta{
		Name: "dns", DeletionTimestamp: &metav1.Time{},
		Annotations: map[string]string{v1.SuspendObjectsAnnotation: suspension.Objects{{Object: deployment}}.Encode()},
	}}
	for _, patterns := range [][]store.Object{nil, {deployment}} {
		request, err := Resume(addon, patterns)
		if err != nil {
			t.Fatal(err)
		}
		if outcome, err := request.outcome(nil, "dns"); err != nil || !strings.Contains(outcome.Message, "is now gone") {
			t.Errorf("resuming %v: got %q and the error %v", patterns, outcome.Message, err)
		}
	}
}
