package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
)

const page = 4096

// Damage is one way for a file to go bad.
type Damage string

// The kinds of damage.
const (
	Truncated  Damage = "truncated"
	Zeroed     Damage = "zeroed in part"
	BitFlipped Damage = "bit-flipped"
	Deleted    Damage = "deleted"
)

// Inflict damages the file wherever it holds the landmark. A database keeps stale copies
// in its free pages, so damage at a place of pure chance may do no harm.
func (d Damage) Inflict(path string, landmark []byte, random *rand.Rand) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	places := find(data, landmark)
	if len(places) == 0 {
		return fmt.Errorf("%s does not hold %q", path, landmark)
	}
	switch d {
	case Deleted:
		return os.Remove(path)
	case Truncated:
		data = data[:random.IntN(places[0])]
	case Zeroed:
		for _, at := range places {
			start := at / page * page
			clear(data[start:min(start+page, len(data))])
		}
	case BitFlipped:
		offset, bit := random.IntN(len(landmark)), random.IntN(8)
		for _, at := range places {
			data[at+offset] ^= 1 << bit
		}
	}
	return os.WriteFile(path, data, 0o600)
}

func find(data, landmark []byte) (places []int) {
	for from := 0; ; from += len(landmark) {
		next := bytes.Index(data[from:], landmark)
		if next < 0 {
			return places
		}
		from += next
		places = append(places, from)
	}
}
