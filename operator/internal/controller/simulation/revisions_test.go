package simulation

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// revision is what the promises need of a revision's Secret. It is read as docs/contributing/formats.md describes it, without the
// operator's code.
type revision struct {
	UID        string    `json:"uid"`
	Number     int64     `json:"number"`
	Generation int64     `json:"generation"`
	Created    time.Time `json:"created"`
	// Restores is set in a rollback.
	Restores *int64 `json:"restores"`
	// Spec is nil in what an adoption found, and in a rollback to that.
	Spec    *v1.AddonSpec     `json:"spec"`
	Objects []manifest        `json:"objects"`
	Trials  []json.RawMessage `json:"trials"`

	stored spell
}

type manifest struct {
	object.ID

	Tree field.Tree `json:"object"`
}

// revisionOwner names the addon whose revision a Secret holds, if it holds one.
func revisionOwner(secret field.Tree) string {
	return field.At[string](secret, "metadata", "labels", "ballast.sh/revision-of")
}

func readRevision(secret field.Tree) (r *revision) {
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(field.At[string](secret, "data", "data")))
	must(0, json.NewDecoder(must(gzip.NewReader(packed))).Decode(&r))
	return r
}

// object returns nil if the revision does not list it.
func (r *revision) object(id object.ID) field.Tree {
	if i := slices.IndexFunc(r.Objects, func(m manifest) bool { return m.ObjectRef == id.ObjectRef }); i >= 0 {
		return r.Objects[i].Tree
	}
	return nil
}

func (r *revision) lists(id object.ID) bool { return r.object(id) != nil }

func (r *revision) isRollback() bool { return r.Restores != nil }

// newest returns the stored revision with the highest number, or an empty one.
func (a *addon) newest() *revision {
	newest := &revision{}
	for _, r := range a.revisions {
		if r.Number >= newest.Number {
			newest = r
		}
	}
	return newest
}
