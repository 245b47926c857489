package addons_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestLookupFindsObjectsAndListsAndAsksOnce(t *testing.T) {
	in := printing(`{{ $_ := set (lookup "v1" "Service" "ns" "a") "port" 1 }}{{ (lookup "v1" "Service" "ns" "a").port }}` +
		` {{ range (lookup "v1" "Node" "" "").items }}{{ .name }}{{ end }} {{ lookup "v1" "Secret" "ns" "absent" }}`).input(t)
	var asked []string
	in.Lookup = func(_ context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
		asked = append(asked, strings.Join([]string{apiVersion, kind, namespace, name}, "/"))
		return map[string][]byte{"Service": []byte(`{"port":1000000}`), "Node": []byte(`{"items":[{"name":"x"},{"name":"y"}]}`)}[kind], nil
	}
	expect(t, printed(t, in), "1000000 xy map[]")
	expect(t, asked, []string{"v1/Service/ns/a", "v1/Node//", "v1/Secret/ns/absent"})
	expect(t, mustRender(t, in).Secret, false)

	in.Lookup = func(context.Context, string, string, string, string) ([]byte, error) { return []byte(`{}`), nil }
	expect(t, mustRender(t, in).Secret, true)
}

func TestAFailedLookupFailsTheRenderForNow(t *testing.T) {
	in := printing(`{{ (lookup "v1" "Secret" "ns" "s").data | default (randAlphaNum 8) }}`).input(t)
	in.Lookup = func(context.Context, string, string, string, string) ([]byte, error) {
		return nil, apierrors.NewForbidden(schema.GroupResource{Resource: "secrets"}, secret, errors.New("no role"))
	}
	expect(t, expectRenderError(t, in, "RenderFailed", "a.yaml:5", "no role").Temporary, true)
	in.Secret = true
	expectNoSecret(t, expectRenderError(t, in, "RenderFailed", "a.yaml:5", "lookup of a Secret failed: Forbidden"))
}

func TestTooManyLookupsNameTheLimit(t *testing.T) {
	in := printing(`{{ range until 1001 }}{{ lookup "v1" "Pod" "ns" (toString .) }}{{ end }}`).input(t)
	expect(t, expectRenderError(t, in, "LimitExceeded", "number of lookups", "1000").Temporary, false)
}
