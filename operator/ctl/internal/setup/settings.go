// Package setup puts the operator into a cluster, from the embedded chart, and takes it out again.
package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

// Settings are values for the chart, as a JSON object. They hold only what a user chose,
// so that a newer chart's defaults take effect.
type Settings []byte

func noSettings() Settings { return Settings("{}") }

// With merges changes over the settings, in order. A null forgets a setting.
func (s Settings) With(changes ...Settings) (Settings, error) {
	for _, change := range changes {
		merged, err := jsonpatch.MergePatch(s, change)
		if err != nil {
			return nil, fmt.Errorf("merging settings: %w", err)
		}
		s = merged
	}
	return s, nil
}

// ParseValues reads a values file, as one for an addon is read.
func ParseValues(data []byte) (Settings, error) {
	return addons.MergeValues([]addons.ValuesFile{{Source: "the values", Data: data}}, v1.AddonSpec{})
}

// assignment is a path, in which a backslash escapes a dot, then a value.
var (
	assignment = regexp.MustCompile(`(?s)^((?:\\\.|[^.=\\\[])+(?:\.(?:\\\.|[^.=\\\[])+)*)=(.*)$`)
	pathStep   = regexp.MustCompile(`(?:\\\.|[^.])+`)
)

// ParseSet reads KEY=VALUE, such as storage.pvc.enabled=true.
func ParseSet(text string) (Settings, error) {
	match := assignment.FindStringSubmatch(text)
	if match == nil {
		return nil, errors.New(`write KEY=VALUE, such as replicas=2; a list is set whole, such as tolerations='[{operator: Exists}]'`)
	}
	value, err := typed(match[2])
	if err != nil {
		return nil, err
	}
	for _, step := range slices.Backward(pathStep.FindAllString(match[1], -1)) {
		if value, err = json.Marshal(map[string]json.RawMessage{strings.ReplaceAll(step, `\.`, "."): value}); err != nil {
			return nil, err
		}
	}
	return value, nil
}

// typed does not read every value as YAML, which would turn the tag 1.10 into the number 1.1.
func typed(text string) ([]byte, error) {
	number, err := strconv.Atoi(text)
	switch {
	case text == "true", text == "false", text == "null", err == nil && strconv.Itoa(number) == text:
		return []byte(text), nil
	case strings.IndexAny(text, `[{"`) == 0:
		return yaml.YAMLToJSONStrict([]byte(text))
	}
	return json.Marshal(text)
}
