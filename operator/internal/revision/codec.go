package revision

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"ballast.sh/ballast/operator/internal/core/rollout"
)

// The stored format, which docs/contributing/formats.md describes.
const (
	format     = "1"
	secretType = "ballast.sh/stored"
	dataKey    = "data"
	// partSize leaves room under a Secret's limit of 1 MiB.
	partSize = 900 << 10

	formatLabel = "ballast.sh/format"

	uidAnnotation        = "ballast.sh/addon-uid"
	chartAnnotation      = "ballast.sh/chart"
	checksumAnnotation   = "ballast.sh/checksum"
	checkpointAnnotation = "ballast.sh/checkpoint"
	partAnnotation       = "ballast.sh/part"
	partsAnnotation      = "ballast.sh/parts"
)

// The metadata by which an addon's revisions can be listed without reading their data.
const (
	AddonLabel        = "ballast.sh/revision-of"
	NumberLabel       = "ballast.sh/revision"
	HealthyAnnotation = "ballast.sh/last-healthy"
)

// part is one Secret: all or some of a revision, or of a chart archive, which has no addon.
type part struct {
	name, uid       string
	format          string
	addon, addonUID string
	number          int64
	chart, checksum string
	checkpoint      string
	index, count    int
	data            []byte
}

func partOf(secret *corev1.Secret) *part {
	p := &part{
		name: secret.Name, uid: string(secret.UID), format: secret.Labels[formatLabel], data: secret.Data[dataKey],
		addon: secret.Labels[AddonLabel], addonUID: secret.Annotations[uidAnnotation],
		chart: secret.Annotations[chartAnnotation], checksum: secret.Annotations[checksumAnnotation],
		checkpoint: secret.Annotations[checkpointAnnotation],
	}
	// What does not parse is zero, and join finds that it is damaged.
	p.number, _ = strconv.ParseInt(secret.Labels[NumberLabel], 10, 64)
	p.index, _ = strconv.Atoi(secret.Annotations[partAnnotation])
	p.count, _ = strconv.Atoi(secret.Annotations[partsAnnotation])
	return p
}

func checksum(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// split returns the Secrets for some data, in the order to create them. The first part comes
// last: without it the others, whose names differ for other data, count for nothing.
func split(name string, labels, annotations map[string]string, data []byte) []*corev1.Secret {
	sum, chunks := checksum(data), slices.Collect(slices.Chunk(data, partSize))
	var secrets []*corev1.Secret
	for i, chunk := range slices.Backward(chunks) {
		meta := metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{formatLabel: format},
			Annotations: map[string]string{checksumAnnotation: sum, partAnnotation: strconv.Itoa(i), partsAnnotation: strconv.Itoa(len(chunks))},
		}
		if i > 0 {
			meta.Name = fmt.Sprintf("%s.%s-%d", name, sum[len(sum)-8:], i)
		}
		maps.Copy(meta.Labels, labels)
		maps.Copy(meta.Annotations, annotations)
		secrets = append(secrets, &corev1.Secret{ObjectMeta: meta, Type: secretType, Immutable: new(true), Data: map[string][]byte{dataKey: chunk}})
	}
	return secrets
}

// errMissing says that there is no first part.
var errMissing = errors.New("its Secret is missing")

func join(parts []*part) ([]byte, error) {
	i := slices.IndexFunc(parts, func(p *part) bool { return p.index == 0 })
	if i < 0 {
		return nil, errMissing
	}
	first := parts[i]
	if first.format != format {
		return nil, fmt.Errorf("its Secret %s has format %q, and this Ballast reads %s: upgrade Ballast", first.name, first.format, format)
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.checksum != first.checksum })
	slices.SortFunc(parts, func(a, b *part) int { return cmp.Compare(a.index, b.index) })
	var data []byte
	for _, p := range parts {
		data = append(data, p.data...)
	}
	if len(parts) != first.count || checksum(data) != first.checksum {
		return nil, fmt.Errorf("its Secret %s is damaged, or a part of it is missing", first.name)
	}
	return data, nil
}

// A compressor is most of a megabyte.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// pack gzips what write writes. It writes to memory, which cannot fail.
func pack(write func(io.Writer)) []byte {
	var packed bytes.Buffer
	compressor, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&packed)
	write(compressor)
	_ = compressor.Close()
	return packed.Bytes()
}

func encode(r *rollout.Revision, checkpoint string) (secrets []*corev1.Secret, err error) {
	packed := pack(func(w io.Writer) {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false) // Each object's bytes, and so their digest, must survive storage.
		err = encoder.Encode(r)
	})
	if err != nil {
		return nil, err
	}
	labels := map[string]string{AddonLabel: r.Addon, NumberLabel: strconv.FormatInt(r.Number, 10)}
	annotations := map[string]string{uidAnnotation: r.UID, chartAnnotation: r.Chart.Digest}
	if checkpoint != "" {
		annotations[checkpointAnnotation] = checkpoint
	}
	if r.LastHealthy != nil {
		annotations[HealthyAnnotation] = strconv.FormatInt(*r.LastHealthy, 10)
	}
	return split(fmt.Sprintf("ballast.%s.v%d", r.Addon, r.Number), labels, annotations, packed), nil
}

func decode(parts []*part) (*rollout.Revision, error) {
	packed, err := join(parts)
	if err != nil {
		return nil, err
	}
	var r rollout.Revision
	if data, err := unpack(packed); err != nil || kjson.Unmarshal(data, &r) != nil {
		return nil, fmt.Errorf("its Secret %s does not decode", parts[0].name)
	}
	r.Index()
	return &r, nil
}

func unpack(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
