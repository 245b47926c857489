package revision

import (
	"testing"

	"ballast.sh/ballast/operator/internal/core/rollout"
)

func TestTheNewestRevisionIsDecodedAgainOnlyIfItsDataChanges(t *testing.T) {
	s := &Store{wake: func(string) {}, parts: map[string][]*part{}, decoded: map[string]decoded{}}
	stored := func(number int64, checkpoint string) *part {
		secrets, err := encode(&rollout.Revision{Addon: "web", Number: number}, checkpoint)
		if err != nil {
			t.Fatal(err)
		}
		return partOf(secrets[0])
	}
	second, saved := stored(2, ""), stored(2, "a checkpoint")
	s.changed(nil, stored(1, ""))
	s.changed(nil, second)
	newest, err := s.Get("web", 2)
	if err != nil {
		t.Fatal(err)
	}

	s.changed(second, saved)
	if older, err := s.Get("web", 1); err != nil || older.Number != 1 {
		t.Fatalf("revision 1 is %v (error: %v)", older, err)
	}
	if again, _ := s.Get("web", 2); again != newest {
		t.Error("revision 2 was decoded again after a checkpoint and a look at revision 1")
	}

	damaged := *saved
	damaged.data = []byte("damaged")
	s.changed(saved, &damaged)
	if _, err := s.Get("web", 2); err == nil {
		t.Error("a damaged revision was read")
	}
}
