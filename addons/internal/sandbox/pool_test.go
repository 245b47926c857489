package sandbox

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/render"
)

const (
	never = time.Hour
	// loop says that it has begun with a lookup.
	loop   = lookup + `{{ range 9000000000000 }}{{ end }}`
	lookup = `{{ $_ := lookup "v1" "Pod" "" "" }}`
	// greedy fits the large budget and not the roomy one. Its loop lets the watchdog see that, and its lookup says that it got through.
	greedy = `{{ $s := repeat 110000000 "x" }}{{ range 2000000 }}{{ end }}` + lookup
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

var (
	roomy = Budget{CPU: never, Memory: 96 * limit.MiB, Lookups: never}
	large = Budget{CPU: never, Memory: 256 * limit.MiB, Lookups: never}
)

func newPool(t *testing.T, budgets ...Budget) *Pool {
	p := NewPool(never, budgets...)
	t.Cleanup(p.EndIdle)
	return p
}

func task(t *testing.T, template string) Task {
	t.Helper()
	packed, err := archive.Pack(fstest.MapFS{
		"Chart.yaml":       {Data: []byte("apiVersion: v2\nname: demo\nversion: 1.0.0")},
		"templates/a.yaml": {Data: []byte(template + "\n{apiVersion: v1, kind: Pod, metadata: {name: p}}")},
	})
	if err != nil {
		t.Fatal(err)
	}
	return Task{Archive: packed, Request: render.Request{Cluster: render.Cluster{Version: "v1.34.0"}}}
}

func mustRender(t *testing.T, p *Pool, task Task) {
	t.Helper()
	if result, err := p.Render(t.Context(), task); err != nil || len(result.Objects) != 1 {
		t.Fatalf("got %v, %v, want one object", result, err)
	}
}

// startRender begins a render whose lookups are answered by calling a function.
func startRender(ctx context.Context, p *Pool, task Task, onLookup func(context.Context)) <-chan error {
	task.Lookup = func(ctx context.Context, _, _, _, _ string) ([]byte, error) {
		onLookup(ctx)
		return nil, ctx.Err()
	}
	ended := make(chan error, 1)
	go func() {
		_, err := p.Render(ctx, task)
		ended <- err
	}()
	return ended
}

func wantFailure(t *testing.T, err error, reason string, temporary bool, words string) {
	t.Helper()
	got, ok := errors.AsType[*fault.Error](err)
	if !ok || got.Reason != reason || got.Temporary != temporary || !strings.Contains(got.Error(), words) {
		t.Fatalf("got %v (%#v), want %s (temporary: %v) with %q", err, got, reason, temporary, words)
	}
}

func (p *Pool) warmChild() *process {
	first := p.lanes[0]
	first.mu.Lock()
	defer first.mu.Unlock()
	if len(first.warm) == 0 {
		return nil
	}
	return first.warm[0]
}

func TestOneChildServesRenderAfterRenderAndIsSentAChartOnce(t *testing.T) {
	p, plain := newPool(t, roomy), task(t, "")
	mustRender(t, p, plain)
	first := p.warmChild()
	_, err := p.Render(t.Context(), task(t, `{{ fail "no" }}`))
	wantFailure(t, err, fault.RenderFailed, false, "no")
	plain.Archive.Data = nil
	mustRender(t, p, plain)
	if p.warmChild() != first {
		t.Error("another child was started")
	}
}

var readTwice = NewParser("a file twice", fault.RenderFailed, func(input Input, _ struct{}) (digests [2]string, err error) {
	pieces, err := io.ReadAll(input.Open())
	return [2]string{archive.Digest(pieces), archive.Digest(input.Bytes())}, err
})

func TestAParserReadsItsInputInPiecesOrWhole(t *testing.T) {
	p := newPool(t, roomy)
	for _, size := range []int{0, 1, pieceSize, 3*pieceSize + 1} {
		input := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(input)
		got, err := readTwice.Parse(t.Context(), p, input, struct{}{})
		if want := archive.Digest(input); err != nil || got != [2]string{want, want} {
			t.Errorf("the digests of %d bytes are %v (error: %v), want %s twice", size, got, err, want)
		}
	}
}

func TestAnIdleChildEnds(t *testing.T) {
	p := NewPool(time.Millisecond, roomy)
	mustRender(t, p, task(t, ""))
	for deadline := time.Now().Add(time.Minute); p.warmChild() != nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the child is still there")
		}
	}
	mustRender(t, p, task(t, ""))
}

func TestAChildKilledWhileIdleIsReplaced(t *testing.T) {
	p := newPool(t, roomy)
	mustRender(t, p, task(t, ""))
	p.warmChild().kill()
	mustRender(t, p, task(t, ""))
}

func TestWhatOverspendsStartsAgainWithTheNextBudgetAndHoldsUpNoSmallRender(t *testing.T) {
	for name, test := range map[string]struct {
		first    Budget
		template string
		hangs    bool
	}{
		"a loop":              {Budget{CPU: time.Second, Memory: roomy.Memory, Lookups: never}, loop, false},
		"a lookup that hangs": {Budget{CPU: never, Memory: roomy.Memory, Lookups: time.Millisecond}, lookup, true},
	} {
		t.Run(name, func(t *testing.T) {
			p, tries := newPool(t, test.first, large), make(chan struct{}, 2)
			ctx, cancel := context.WithCancel(t.Context())
			ended := startRender(ctx, p, task(t, test.template), func(ctx context.Context) {
				if tries <- struct{}{}; test.hangs {
					<-ctx.Done()
				}
			})
			<-tries
			mustRender(t, p, task(t, ""))
			<-tries
			mustRender(t, p, task(t, ""))
			cancel()
			wantFailure(t, <-ended, fault.RenderFailed, true, "interrupted")
		})
	}
}

func TestLargeRendersTakeTurnsWhileSmallOnesGoBy(t *testing.T) {
	p, holding, release := newPool(t, roomy, large), make(chan struct{}), make(chan struct{})
	var held atomic.Int32
	var all []<-chan error
	for range 3 {
		all = append(all, startRender(t.Context(), p, task(t, greedy), func(context.Context) {
			if n := held.Add(1); n > 1 {
				t.Errorf("%d large renders hold their memory at once", n)
			}
			holding <- struct{}{}
			<-release
			held.Add(-1)
		}))
	}
	for range all {
		<-holding
		mustRender(t, p, task(t, ""))
		release <- struct{}{}
	}
	for _, ended := range all {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func TestLookupsThatOutlastEveryBudgetFailTheRenderForNow(t *testing.T) {
	p := newPool(t, Budget{CPU: never, Memory: roomy.Memory, Lookups: time.Millisecond})
	ended := startRender(t.Context(), p, task(t, lookup), func(ctx context.Context) { <-ctx.Done() })
	wantFailure(t, <-ended, fault.RenderFailed, true, "lookups took more than 1ms")
}

func TestTheDocsStateTheCapThatTheBudgetsAddUpTo(t *testing.T) {
	var total limit.Size
	for _, lane := range slices.Concat(Main.lanes, Metadata.lanes) {
		total += lane.budget.Memory
	}
	docs, err := os.ReadFile("../../../docs/reference/helm.md")
	if want := "| The memory of all child processes together | " + total.String() + " |"; !strings.Contains(string(docs), want) {
		t.Errorf("docs/reference/helm.md lacks %q (%v)", want, err)
	}
}

func TestALoopEndsAtTheTimeLimit(t *testing.T) {
	p := newPool(t, Budget{CPU: 200 * time.Millisecond, Memory: roomy.Memory, Lookups: never})
	_, err := p.Render(t.Context(), task(t, loop))
	wantFailure(t, err, fault.LimitExceeded, false, "the CPU time for the render is over the limit of 200ms")
}

func TestAGreedyTemplateEndsAtTheMemoryLimit(t *testing.T) {
	p := newPool(t, roomy)
	for _, template := range []string{
		`{{ $s := "x" }}{{ range 28 }}{{ $s = print $s $s }}{{ end }}`,
		`{{ $d := dict }}{{ $_ := set $d "self" $d }}{{ print $d }}`,
	} {
		_, err := p.Render(t.Context(), task(t, template))
		wantFailure(t, err, fault.LimitExceeded, false, "the memory for the render is over the limit of 96 MiB")
	}
	mustRender(t, p, task(t, ""))
}

func TestALoopingChildDoesNotOutliveItsParent(t *testing.T) {
	child, err := start()
	if err != nil {
		t.Fatal(err)
	}
	looping := task(t, loop)
	looping.Lookup = func(context.Context, string, string, string, string) ([]byte, error) {
		return nil, errors.Join(child.out.Encode(toChild{}), child.stdin.Close())
	}
	_, _ = child.run(t.Context(), work{task: looping, input: looping.Archive.Data, job: job{Request: looping.Request, Budget: large}})
	if _ = child.cmd.Wait(); child.cmd.ProcessState.ExitCode() != exitOrphaned {
		t.Errorf("the child ended with %v", child.cmd.ProcessState)
	}
}
