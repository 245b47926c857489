package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"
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
	loop = `{{ $_ := lookup "v1" "Pod" "" "" }}{{ range 9000000000000 }}{{ end }}`
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

func newPool(t *testing.T, change func(*Options)) *Pool {
	options := Options{Budget: Budget{CPU: never, Memory: 96 * limit.MiB}, Slow: never, Idle: never}
	change(&options)
	p := NewPool(options)
	t.Cleanup(p.Close)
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

// startLoop returns once a template is looping.
func startLoop(ctx context.Context, t *testing.T, p *Pool) <-chan error {
	looping, begun, ended := task(t, loop), make(chan struct{}), make(chan error, 1)
	looping.Lookup = func(context.Context, string, string, string, string) ([]byte, error) {
		close(begun)
		return nil, nil
	}
	go func() {
		_, err := p.Render(ctx, looping)
		ended <- err
	}()
	<-begun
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
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.warm
}

func TestOneChildServesRenderAfterRenderAndIsSentAChartOnce(t *testing.T) {
	p, plain := newPool(t, func(*Options) {}), task(t, "")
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

func TestAnIdleChildEnds(t *testing.T) {
	p := newPool(t, func(o *Options) { o.Idle = time.Millisecond })
	mustRender(t, p, task(t, ""))
	for deadline := time.Now().Add(time.Minute); p.warmChild() != nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the child is still there")
		}
	}
	mustRender(t, p, task(t, ""))
}

func TestAChildKilledWhileIdleIsReplaced(t *testing.T) {
	p := newPool(t, func(*Options) {})
	mustRender(t, p, task(t, ""))
	p.warmChild().kill()
	mustRender(t, p, task(t, ""))
}

func TestALoopHoldsUpNobodyAndEndsWithItsContext(t *testing.T) {
	p := newPool(t, func(o *Options) { o.Slow = time.Millisecond })
	ctx, cancel := context.WithCancel(t.Context())
	ended := startLoop(ctx, t, p)
	mustRender(t, p, task(t, ""))
	cancel()
	wantFailure(t, <-ended, fault.RenderFailed, true, "interrupted")
}

func TestCloseEndsALoop(t *testing.T) {
	p := newPool(t, func(*Options) {})
	ended := startLoop(t.Context(), t, p)
	p.Close()
	wantFailure(t, <-ended, fault.RenderFailed, true, "interrupted")
}

func TestALoopEndsAtTheTimeLimit(t *testing.T) {
	p := newPool(t, func(o *Options) { o.Budget.CPU = 200 * time.Millisecond })
	_, err := p.Render(t.Context(), task(t, loop))
	wantFailure(t, err, fault.LimitExceeded, false, "the render time is over the limit of 200ms")
}

func TestAGreedyTemplateEndsAtTheMemoryLimit(t *testing.T) {
	p := newPool(t, func(*Options) {})
	for _, template := range []string{
		`{{ $s := "x" }}{{ range 28 }}{{ $s = print $s $s }}{{ end }}`,
		`{{ $d := dict }}{{ $_ := set $d "self" $d }}{{ print $d }}`,
	} {
		_, err := p.Render(t.Context(), task(t, template))
		wantFailure(t, err, fault.LimitExceeded, false, "the render's memory is over the limit of 96 MiB")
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
	_, _ = child.run(t.Context(), looping, Budget{CPU: time.Minute, Memory: limit.Memory})
	if _ = child.cmd.Wait(); child.cmd.ProcessState.ExitCode() != exitOrphaned {
		t.Errorf("the child ended with %v", child.cmd.ProcessState)
	}
}
