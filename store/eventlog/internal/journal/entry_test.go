package journal

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// An entry reads back as it was written, and as damaged once a byte of its key or value has changed.
func FuzzEntry(f *testing.F) {
	f.Add(uint64(1), int64(1700000000e9), "dns", "Scaled", []byte(`{"message":"a"}`), uint(8), byte(1))
	f.Add(uint64(0), int64(-1), "", "", []byte{0}, uint(0), byte(255))
	f.Fuzz(func(t *testing.T, seq uint64, nanoseconds int64, addon, kind string, body []byte, at uint, flip byte) {
		if strings.Contains(addon+kind, "\x00") {
			t.Skip("no Kubernetes name and no type of event holds a NUL")
		}
		want := Entry{Seq: seq, Time: time.Unix(0, nanoseconds), Addon: addon, Type: kind, Body: body}
		key, value := want.Encode()
		got, err := Decode(key, value)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		both := append(key, value...)
		both[at%uint(len(both))] ^= max(flip, 1)
		if got, err := Decode(both[:len(key)], both[len(key):]); !errors.Is(err, ErrDamaged) {
			t.Errorf("with byte %d changed it read as %+v, %v", at%uint(len(both)), got, err)
		}
	})
}
