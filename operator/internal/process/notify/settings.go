package notify

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ballast.sh/ballast/addons/egress"
	"ballast.sh/ballast/store"
)

// settings are what a notifier's Secret says.
type settings struct {
	url   *url.URL
	slack bool
	// types is empty for the default: each failure once, and its recovery. addons is empty for all.
	types   []store.Type
	addons  []string
	hmacKey []byte
}

// parseSettings quotes nothing of the URL in its errors, since whoever has that can post.
func parseSettings(data map[string][]byte) (settings, error) {
	text := func(key string) string { return strings.TrimSpace(string(data[key])) }
	list := func(key string) []string {
		return strings.FieldsFunc(text(key), func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) })
	}
	address, ok := egress.ParseURL(text("url"))
	s := settings{url: address, slack: text("format") == "slack", addons: list("addons"), hmacKey: []byte(text("hmacKey"))}
	if !ok {
		return s, errors.New("the key url must hold an address that starts with https:// or http://")
	}
	if !slices.Contains([]string{"", "json", "slack"}, text("format")) {
		return s, errors.New("the key format must be json or slack")
	}
	for _, name := range list("types") {
		i := slices.IndexFunc(store.Types(), func(t store.Type) bool { return strings.EqualFold(string(t), name) })
		if i < 0 {
			return s, fmt.Errorf("the key types has %.40q, which is no type of event", name)
		}
		s.types = append(s.types, store.Types()[i])
	}
	return s, nil
}
