package journal

import (
	"bytes"
	"encoding/binary"
	"time"

	"ballast.sh/ballast/store/eventlog/internal/record"
)

// Entry is one event. What queries filter by stands outside the body, so that they need not parse it.
type Entry struct {
	Seq   uint64
	Time  time.Time
	Addon string
	Type  string
	// Body, in an entry that was read, is valid only until the View ends.
	Body []byte
}

const timeBytes, seqBytes = 8, 8

var nul = []byte{0}

func seqKey(seq uint64) []byte { return binary.BigEndian.AppendUint64(nil, seq) }

func indexPrefix(addon string) []byte { return append([]byte(addon), 0) }

func indexKey(addon string, seq uint64) []byte {
	return binary.BigEndian.AppendUint64(indexPrefix(addon), seq)
}

func encodeTime(t time.Time) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(t.UnixNano()))
}

func decodeTime(data []byte) time.Time {
	return time.Unix(0, int64(binary.BigEndian.Uint64(data))).UTC()
}

// Encode returns the entry's key and value.
func (e Entry) Encode() (key, value []byte) {
	key = seqKey(e.Seq)
	return key, record.Seal(key, encodeTime(e.Time), []byte(e.Addon), nul, []byte(e.Type), nul, e.Body)
}

// Decode is the reverse of Encode.
func Decode(key, value []byte) (Entry, error) {
	payload, err := record.Open(key, value)
	if err != nil {
		return Entry{}, err
	}
	if len(key) != seqBytes || len(payload) < timeBytes {
		return Entry{}, damage("record %.16x is too short", key)
	}
	addon, rest, _ := bytes.Cut(payload[timeBytes:], nul)
	kind, body, found := bytes.Cut(rest, nul)
	if !found {
		return Entry{}, damage("record %x has no body", key)
	}
	seq := binary.BigEndian.Uint64(key)
	return Entry{Seq: seq, Time: decodeTime(payload), Addon: string(addon), Type: string(kind), Body: body}, nil
}

func mustDecode(key, value []byte) Entry {
	entry, err := Decode(key, value)
	if err != nil {
		panic(err)
	}
	return entry
}
