package journal

import (
	"encoding/json"
	"time"

	bolt "go.etcd.io/bbolt"

	"ballast.sh/ballast/store/eventlog/internal/record"
)

var headKey = []byte("head")

// Head sums up a log. Every commit writes it, and its format is the file's.
type Head struct {
	ID string `json:"id"`
	// Base is the last entry that retention has removed; a snapshot stands in its place.
	Base uint64 `json:"base,omitempty"`
	// Last and Time are the newest entry's.
	Last  uint64    `json:"last,omitempty"`
	Time  time.Time `json:"time,omitzero"`
	Count int64     `json:"count,omitempty"`
	// Rewound is the first entry since the clock last went back, and Peak the highest time before it.
	Rewound uint64    `json:"rewound,omitempty"`
	Peak    time.Time `json:"peak,omitzero"`
	// Incomplete means that events may be missing, and that no Gap says so yet.
	Incomplete bool `json:"incomplete,omitempty"`
}

func (h *Head) add(e Entry) {
	if e.Time.Before(h.Time) {
		h.Rewound = e.Seq
		if h.Time.After(h.Peak) {
			h.Peak = h.Time
		}
	}
	h.Last = e.Seq
	h.Time = e.Time
	h.Count++
}

func getHead(tx *bolt.Tx) Head {
	var head Head
	if err := json.Unmarshal(unseal(headKey, bucket(tx, metaBucket).Get(headKey)), &head); err != nil {
		panic(damage("its head does not parse: %v", err))
	}
	return head
}

func putHead(tx *bolt.Tx, head Head) error {
	payload, err := json.Marshal(head)
	if err != nil {
		return err
	}
	return bucket(tx, metaBucket).Put(headKey, record.Seal(headKey, payload))
}

func bucket(tx *bolt.Tx, name []byte) *bolt.Bucket {
	b := tx.Bucket(name)
	if b == nil {
		panic(damage("it has no %s bucket", name))
	}
	// Keys arrive in order, so a page that splits gets no more of them.
	b.FillPercent = 0.95
	return b
}
