// Package release reads the record that Helm 3 and 4 keep of a release.
package release

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/manifest"
)

// errUnreadable gives no cause, since a decoder's would quote the record, and that holds secrets.
var errUnreadable = errors.New("it is not a release record of Helm 3 or 4")

// Record is the part of Helm's record that adoption needs.
type Record struct {
	Name      string
	Namespace string
	Chart     struct {
		Metadata struct{ Name, Version, AppVersion string }
	}
	Config   json.RawMessage
	Manifest string
	Hooks    []struct{ Kind, Manifest string }
}

// Decode reads the key "release" of a release Secret: JSON, gzipped, in base64 once more.
func Decode(data []byte) (Record, error) {
	data, err := base64.StdEncoding.AppendDecode(nil, data)
	if err != nil {
		return Record{}, errUnreadable
	}
	if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = limit.Unpacked.ReadAll(unzipped); err != nil {
			return Record{}, err
		}
	}
	var record Record
	if json.Unmarshal(data, &record) != nil || record.Name == "" {
		return Record{}, errUnreadable
	}
	return record, nil
}

// HookSecrets gives the Secrets among the record's hooks.
func (r Record) HookSecrets(served []manifest.API) ([]manifest.Object, error) {
	var documents []string
	for _, hook := range r.Hooks {
		if hook.Kind == "Secret" {
			documents = append(documents, hook.Manifest)
		}
	}
	r.Manifest = strings.Join(documents, "\n---\n")
	return r.Objects(served)
}

// Objects gives the record's manifest as a render would. Helm can have installed an object twice; the last
// is what it left.
func (r Record) Objects(served []manifest.API) ([]manifest.Object, error) {
	drafts, err := manifest.ParseInstalled("release "+r.Name, r.Manifest)
	if err != nil {
		return nil, err
	}
	manifest.Scope(drafts, r.Namespace, served)
	objects, size := map[v1.ObjectRef]manifest.Object{}, 0
	for _, draft := range drafts {
		object, err := draft.Object()
		if err != nil {
			return nil, err
		}
		objects[object.Ref] = object
		size += len(object.JSON)
		if err := limit.Rendered.Check(int64(size)); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(objects), manifest.InstallOrder), nil
}
