package watch

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// longestText is the size above which a text is too long to show, so that only its digest need be kept.
const longestText = 4 << 10

// masker has a key that lasts for one run, so a digest says whether two values are the same and nothing else.
var masker = mask.Masker{Key: []byte(rand.Text())}

// version is the latest of an object, kept small: a cluster has tens of thousands.
type version struct {
	id         object.ID
	uid        string
	generation int64
	created    time.Time
	// packed is the compressed JSON, without the status and with digests for the long texts.
	packed []byte
	tally  fight.Tally
}

func readVersion(kind object.ID, key cache.Key, data []byte) (*version, error) {
	tree, err := field.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("reading a %s: %w", kind.Kind, err)
	}
	meta := field.At[field.Tree](tree, "metadata")
	v := &version{id: kind, uid: field.At[string](meta, "uid"), generation: field.At[int64](meta, "generation")}
	v.id.Namespace = key.Namespace
	v.id.Name = key.Name
	v.created, _ = time.Parse(time.RFC3339, field.At[string](meta, "creationTimestamp")) // With none, the object counts as old.
	delete(tree, "status")
	shortenTexts(tree)
	v.packed = slices.Clone(s2.EncodeBetter(nil, field.JSON(tree)))
	return v, nil
}

func shortenTexts(node any) {
	for _, item := range field.At[[]any](node) {
		shortenTexts(item)
	}
	entries := field.At[field.Tree](node)
	for key, value := range entries {
		if text := field.At[string](value); len(text) > longestText {
			entries[key] = fmt.Sprintf("%d bytes:%s", len(text), masker.Digest([]byte(text))[:12])
		}
		shortenTexts(value)
	}
}

func (v *version) tree() field.Tree {
	data, _ := s2.Decode(nil, v.packed) // readVersion has encoded it.
	return object.Manifest{ID: v.id, JSON: data}.Tree()
}

// follow carries on the tally of the version before, and returns what has changed since that.
func (v *version) follow(earlier *version, now time.Time) change {
	if earlier == nil || earlier.uid != v.uid {
		return change{}
	}
	moves := fight.Moves(earlier.tree(), v.tree())
	v.tally = earlier.tally.After(moves, now)
	return change{id: v.id, at: now, moves: moves, before: earlier.tally, after: v.tally}
}
