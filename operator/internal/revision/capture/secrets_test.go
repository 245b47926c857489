package capture

import (
	"encoding/base64"
	"testing"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

func TestValuesAreFoundInSecretsInAnyCommonForm(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for name, test := range map[string]struct{ value, content string }{
		"short":             {"ab", "ab"},
		"within a file":     {"hunter2", "user=a\nword=hunter2\n"},
		"around a secret":   {"host=db word=hunter2", "hunter2"},
		"already in base64": {encode("hunter2"), "hunter2"},
		"in a pull secret":  {"hunter2", `{"auth":"` + encode("user:hunter2") + `"}`},
		"in a URL":          {"a b&c", "db://app:a+b%26c@db"},
		"quoted":            {`a"b<c`, `{"word":"a\"b\u003cc"}`},
		"indented":          {"first\nthe second", "text: |\n  first\n  the second\n"},
	} {
		secret := pair{ref: object.Core("Secret", "a", "b").ObjectRef, apiVersion: "v1", live: field.Tree{"data": field.Tree{"key": encode(test.content)}}}
		result := Result{secrets: secretTextsOf([]pair{secret}), Values: field.Tree{
			"tag": "v1", "db": field.Tree{"word": test.value, "gone": nil}, "only": field.Tree{"list": []any{"other", test.value}},
		}}
		want(t, name+": taken", field.Tree{"db": field.Tree{"word": test.value}, "only": field.Tree{"list": []any{"other", test.value}}}, result.TakeSecretValues())
		want(t, name+": left", field.Tree{"tag": "v1", "db": field.Tree{"gone": nil}}, result.Values)
	}
}
