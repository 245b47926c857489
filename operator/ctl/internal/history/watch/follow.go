package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

const (
	// changeBacklog is how many changes may wait to be printed. More are dropped, which loses a line and no count, since each has its tally.
	changeBacklog = 1024
	// listTimeout is how long a kind's first list is waited for. It is followed from whenever that ends.
	listTimeout = 2 * time.Minute
)

// change is one write to an object.
type change struct {
	id    object.ID
	at    time.Time
	moves []fight.Move
	// before and after are the object's tallies.
	before, after fight.Tally
	// named is set if the user asked for this very object.
	named bool
}

// isNews reports whether a change is to a named object, or has put a value back.
func (c change) isNews() bool {
	return slices.ContainsFunc(c.moves, func(move fight.Move) bool {
		before, after := c.before.Of(move.Path), c.after.Of(move.Path)
		return c.named || after.Reversals > before.Reversals || after.Swings > before.Swings
	})
}

// follower watches one kind, or one object.
type follower struct {
	kind  object.ID
	table *cache.Table[version]

	mu  sync.Mutex
	err error
}

type followers []*follower

// followAll returns once each kind has been listed, or that has failed.
func followAll(ctx context.Context, client *kube.Client, kinds []object.ID, changes chan<- change) followers {
	return parallel.Map(parallel.Few, kinds, func(kind object.ID) *follower {
		f := &follower{kind: kind}
		f.start(ctx, client, changes)
		return f
	})
}

func (f *follower) start(ctx context.Context, client *kube.Client, changes chan<- change) {
	ctx, stop := context.WithCancel(ctx)
	answered, answer := context.WithTimeout(ctx, listTimeout)
	defer answer()
	f.table = cache.NewTable(ctx, cache.Watches{Client: client}, cache.Spec[version]{
		Selection: kube.Selection{Kind: f.kind},
		Reduce:    func(key cache.Key, data []byte) (*version, error) { return readVersion(f.kind, key, data) },
		Merge: func(next, earlier *version) *version {
			c := next.follow(earlier, time.Now())
			c.named = f.kind.Name != ""
			if c.isNews() {
				select {
				case changes <- c:
				default:
				}
			}
			return next
		},
		Recovered: answer,
		Interrupted: func(err error) {
			if ctx.Err() != nil {
				return
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			f.err = err
			if apierrors.IsForbidden(err) {
				stop()
			}
			if err != nil {
				answer()
			}
		},
	})
	<-answered.Done()
}

// Trouble is a kind that is not being followed.
type Trouble struct {
	Kind      string `json:"kind"`
	Forbidden bool   `json:"forbidden"`
	Error     string `json:"error"`
}

func (f *follower) trouble() (t Trouble, troubled bool) {
	listed := f.table.Synced()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		return Trouble{Kind: f.kind.Kind, Error: "the server has not finished listing it"}, !listed
	}
	return Trouble{Kind: f.kind.Kind, Forbidden: apierrors.IsForbidden(f.err), Error: f.err.Error()}, true
}

func (all followers) troubles() []Trouble {
	troubles := []Trouble{}
	for _, f := range all {
		if t, troubled := f.trouble(); troubled {
			troubles = append(troubles, t)
		}
	}
	return troubles
}

// check refuses to follow nothing, since that would end in "no fight".
func (all followers) check(options Options) error {
	troubles := all.troubles()
	if len(troubles) > 0 && len(troubles) == len(all) {
		return exit.Unknown.Errorf("nothing can be followed in %s: %s", options.where(), troubles[0].Error)
	}
	for _, f := range all {
		if f.kind.Name != "" && f.table.Synced() && len(f.table.Values()) == 0 {
			return exit.Usage.Errorf("there is no %s %s in %s; choose another with -n, or all with -A", f.kind.Kind, f.kind.Name, options.where())
		}
	}
	// Every namespace has a ServiceAccount.
	if len(options.Targets) == 0 && all.count() == 0 {
		return exit.Usage.Errorf("there is nothing that you may read in %s", options.where())
	}
	return nil
}

func (all followers) versions() (versions []*version) {
	for _, f := range all {
		versions = append(versions, f.table.Values()...)
	}
	return versions
}

func (all followers) count() int { return len(all.versions()) }

// isNamed reports whether the user asked for this very object.
func (all followers) isNamed(id object.ID) bool {
	return slices.ContainsFunc(all, func(f *follower) bool { return f.kind.Name == id.Name && f.kind.Kind == id.Kind })
}
