package revision

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

const (
	// largestPlainCheckpoint is the size up to which a checkpoint is stored as it is, for people to read.
	largestPlainCheckpoint = 32 << 10
	// largestCheckpoint leaves room for other annotations under the server's limit of 256 KiB for all of an object's.
	largestCheckpoint = 240 << 10
)

// packedCheckpoint has a checkpoint's JSON, gzipped.
type packedCheckpoint struct {
	Gzip []byte `json:"gzip"`
}

// checkpointOf always fits in an annotation, since a revision that cannot be stored would block even a rollback.
func checkpointOf(status *v1.AddonStatus) string {
	checkpoint := rollout.Checkpoint(status)
	if checkpoint == nil {
		return ""
	}
	if text := field.JSON(checkpoint); len(text) <= largestPlainCheckpoint {
		return string(text)
	}
	checkpoint.Yielded = slices.DeleteFunc(slices.Clone(checkpoint.Yielded), func(y v1.YieldedField) bool { return ownership.Evident(y.Reason) })
	text := packCheckpoint(checkpoint)
	// It takes thousands of autoscaled objects with long random names to get here.
	for len(text) > largestCheckpoint && len(checkpoint.Yielded) > 0 {
		checkpoint.Yielded = checkpoint.Yielded[:len(checkpoint.Yielded)*9/10]
		text = packCheckpoint(checkpoint)
	}
	if len(text) > largestCheckpoint {
		return ""
	}
	return text
}

func packCheckpoint(checkpoint *v1.AddonStatus) string {
	packed := pack(func(w io.Writer) { _, _ = w.Write(field.JSON(checkpoint)) })
	return string(field.JSON(packedCheckpoint{Gzip: packed}))
}

// readCheckpoint returns nil if there is none, or it is damaged. The revision is then applied again.
func readCheckpoint(text []byte) *v1.AddonStatus {
	var packed packedCheckpoint
	err := json.Unmarshal(text, &packed)
	if packed.Gzip != nil {
		text, err = unpack(packed.Gzip)
	}
	var checkpoint v1.AddonStatus
	if err != nil || json.Unmarshal(text, &checkpoint) != nil || checkpoint.Revision == 0 {
		return nil
	}
	return &checkpoint
}

// SaveCheckpoint annotates the status's revision with what a backup needs of that status, unless it has that already.
func (s *Store) SaveCheckpoint(ctx context.Context, addon string, status *v1.AddonStatus) error {
	text := checkpointOf(status)
	isOutdated := func(p *part) bool { return p.number == status.Revision && p.index == 0 && p.checkpoint != text }
	for _, p := range s.find(addon, isOutdated) {
		id := object.Core("Secret", s.namespace, p.name)
		pointer := "/metadata/annotations/" + strings.ReplaceAll(checkpointAnnotation, "/", "~1")
		data, err := s.client.Edit(ctx, id, []field.Edit{{Op: "add", Path: pointer, Value: text}})
		if err == nil {
			err = s.offer(data)
		}
		if err != nil {
			return problem.Request(mask.Masker{}, "annotate", id.ObjectRef, err)
		}
	}
	return nil
}
