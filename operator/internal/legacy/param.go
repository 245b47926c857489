package legacy

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/resource"

	"ballast.sh/ballast/operator/internal/core/credential"
)

// Param says which of a chart's values a legacy param sets.
type Param struct {
	Path string `json:"path"`
	// Kind is what the text is read as. The default is a string.
	Kind string `json:"kind,omitempty"`
	// Pattern is a regular expression that the whole text must match.
	Pattern string `json:"pattern,omitempty"`
	// Config is the key of Secret addon-config that is used when the param is unset, and Default comes after it.
	Config  string `json:"config,omitempty"`
	Default string `json:"default,omitempty"`
	// Base64 is implied by a name that starts with base64Enc.
	Base64 bool `json:"base64,omitempty"`
	// Secret keeps the value out of the Ballast Addon, and in a Secret.
	Secret bool `json:"secret,omitempty"`
	// Required refuses an addon that has no value at Path.
	Required bool `json:"required,omitempty"`
}

// retained reports whether the last value is kept when nothing supplies it any more. Secret addon-config is deleted with its
// namespace.
func (p Param) retained() bool { return p.Config != "" || p.Required }

// looksSecret reports whether the param or its value has a credential's name. One within a list cannot be kept apart from the list.
func (p Param) looksSecret(name string) bool {
	named := credential.Named(name) || credential.Named(p.Path)
	return named && !strings.Contains(p.Path, "[")
}

// kinds reads a param's text. No error quotes it, since it may be secret.
var kinds = map[string]func(text string) (value any, valid bool){
	"":       func(text string) (any, bool) { return text, true },
	"string": func(text string) (any, bool) { return text, true },
	"count": func(text string) (any, bool) {
		count, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
		return count, err == nil && count >= 0
	},
	"number": func(text string) (any, bool) {
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	},
	"boolean": func(text string) (any, bool) {
		truth, err := strconv.ParseBool(strings.TrimSpace(text))
		return truth, err == nil
	},
	"quantity": func(text string) (any, bool) {
		quantity, err := resource.ParseQuantity(strings.TrimSpace(text))
		return quantity.String(), err == nil && quantity.Sign() >= 0
	},
	"address": func(text string) (any, bool) {
		address, err := netip.ParseAddr(strings.TrimSpace(text))
		return address.String(), err == nil && address.Zone() == ""
	},
	"list": func(text string) (any, bool) {
		items := []any{}
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items, true
	},
}

// read returns a param's value, or nil if it has none. It is given if it is not the default.
func (p Param) read(name, text string, config map[string][]byte) (value any, given bool, err error) {
	encoded := p.Base64 || strings.HasPrefix(name, "base64Enc")
	source := "param " + name
	switch {
	case text != "" && encoded:
		text, err = decode(text)
	case text == "" && p.Config != "" && len(config[p.Config]) > 0:
		text = string(config[p.Config])
		source = fmt.Sprintf("key %s of Secret %s, for param %s,", p.Config, ConfigName, name)
		// The value in the Secret may or may not have a second layer of base64.
		if plain, err := decode(text); encoded && err == nil {
			text = plain
		}
	}
	given = text != ""
	text = cmp.Or(text, p.Default)
	if err == nil && text != "" {
		value, err = p.parse(text)
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s %w", source, err)
	}
	return value, given, nil
}

func (p Param) parse(text string) (any, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("is not text")
	}
	if p.Pattern != "" {
		if matches, _ := regexp.MatchString(`^(?:`+p.Pattern+`)$`, text); !matches { // check has compiled it
			return nil, fmt.Errorf("does not match %s", p.Pattern)
		}
	}
	value, valid := kinds[p.Kind](text)
	if !valid {
		return nil, fmt.Errorf("is not a valid %s", p.Kind)
	}
	return value, nil
}

// decode reads standard base64, which YAML may have folded over several lines.
func decode(text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return "", errors.New("is not standard base64")
	}
	binary := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	if !utf8.Valid(data) || strings.ContainsFunc(string(data), binary) {
		return "", errors.New("is base64, but not of text")
	}
	return string(data), nil
}
