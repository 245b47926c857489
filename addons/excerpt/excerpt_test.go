package excerpt

import "testing"

func TestAnExcerptFitsItsLimitAndSplitsNoCharacter(t *testing.T) {
	for text, want := range map[string]string{
		"":          "",
		"12345678":  "12345678",
		"123456789": "12345…",
		"äöüäöü":    "äö…",
		"a\xffb":    "a\ufffdb",
	} {
		if got := Of(text, 8); got != want {
			t.Errorf("Of(%q, 8) = %q, want %q", text, got, want)
		}
	}
}
