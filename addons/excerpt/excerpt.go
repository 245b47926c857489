// Package excerpt shortens text that comes from outside, such as a server's error, so that it fits in a message.
package excerpt

import "strings"

const ellipsis = "…"

// Of returns text as valid UTF-8 of at most limit bytes. If that leaves something out, it ends with an ellipsis.
func Of(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, limit-len(ellipsis))], "") + ellipsis
}
