// Package patch applies an Addon's patches to rendered objects, as kustomize does.
package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/excerpt"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/manifest"
	"ballast.sh/ballast/addons/internal/yamldoc"
)

// step is one document of a patch.
type step struct {
	target v1.Target
	// edit gives the object's new fields, or none to remove it.
	edit func(manifest.Draft) (manifest.Fields, error)
}

// Apply patches the drafts, in order. With secret set, no error quotes an object.
func Apply(drafts []manifest.Draft, patches []v1.Patch, secret bool) ([]manifest.Draft, error) {
	for i, patch := range patches {
		steps, err := parse(patch)
		for n := 0; err == nil && n < len(steps); n++ {
			drafts, err = steps[n].apply(drafts, secret)
		}
		if err != nil {
			return nil, fmt.Errorf("spec.patches[%d]: %w", i, err)
		}
	}
	return drafts, nil
}

func parse(patch v1.Patch) (steps []step, err error) {
	for _, document := range yamldoc.Split(patch.Patch) {
		document.IsJSON = json.Valid([]byte(document.Text))
		data, err := document.JSON()
		if err != nil {
			return nil, err
		}
		var next step
		switch data[0] {
		case 'n':
			continue
		case '[':
			next, err = jsonPatch(data, patch.Target)
		case '{':
			next, err = strategicMerge(data, patch.Target)
		default:
			err = errors.New("it is neither a strategic merge patch (a map) nor a JSON patch (a list)")
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, next)
	}
	if len(steps) == 0 {
		return nil, errors.New("it is empty")
	}
	return steps, nil
}

func (s step) apply(drafts []manifest.Draft, secret bool) (patched []manifest.Draft, err error) {
	isTarget := func(draft manifest.Draft) bool { return s.target.Matches(draft.Ref()) }
	if s.target.Name != "" && !slices.ContainsFunc(drafts, isTarget) {
		return nil, s.noMatch(drafts)
	}
	for _, draft := range drafts {
		if ref := draft.Ref(); s.target.Matches(ref) {
			if draft.Fields, err = s.edit(draft); err != nil {
				return nil, fmt.Errorf("patching %s: %w", ref, redact(err, secret || ref.Kind == "Secret"))
			}
			if draft.Fields == nil {
				continue
			}
			if err := draft.Check(); err != nil {
				return nil, fmt.Errorf("once patched, %s %w", ref, err)
			}
		}
		patched = append(patched, draft)
	}
	return patched, nil
}

// noMatch is stricter than kustomize, where a misspelt name silently patches nothing.
func (s step) noMatch(drafts []manifest.Draft) error {
	var rendered []string
	for _, draft := range drafts {
		rendered = append(rendered, draft.Ref().String())
	}
	wanted := v1.ObjectRef(s.target).String()
	return fmt.Errorf("its target, %s, matches no object (rendered: %s)", wanted, fault.Nearest(wanted, rendered))
}

// libraryError is a failure inside a library, whose cause may quote the object.
type libraryError struct {
	what  string
	cause error
}

func (e *libraryError) Error() string { return e.what + ": " + excerpt.Of(e.cause.Error(), 300) }

func redact(err error, secret bool) error {
	if failed, ok := errors.AsType[*libraryError](err); ok && secret {
		return errors.New(failed.what + " (the cause is withheld, as it may quote a secret)")
	}
	return err
}
