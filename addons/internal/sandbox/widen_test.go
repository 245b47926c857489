package sandbox

import (
	"context"
	"testing"
	"time"
)

func TestAWidenedPoolRendersSideBySideAndEndsEveryChild(t *testing.T) {
	p, inside, release := newPool(t, roomy), make(chan struct{}, 2), make(chan struct{})
	p.Widen(2)
	if p.warmChild() == nil {
		t.Error("no child was started ahead of the first job")
	}
	hold := func(context.Context) {
		inside <- struct{}{}
		<-release
	}
	renders := []<-chan error{startRender(t.Context(), p, task(t, lookup), hold), startRender(t.Context(), p, task(t, lookup), hold)}
	for range renders {
		select {
		case <-inside:
		case <-time.After(time.Minute):
			t.Fatal("one render waits for the other")
		}
	}
	close(release)
	for _, ended := range renders {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}

	children := p.lanes[0].warm
	p.EndIdle()
	if len(children) != 2 || children[0].cmd.ProcessState == nil || children[1].cmd.ProcessState == nil {
		t.Errorf("got %d children, want two that have ended", len(children))
	}
}
