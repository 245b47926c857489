package exit_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func TestErrorsCarryTheirCode(t *testing.T) {
	for name, test := range map[string]struct {
		err  error
		want exit.Code
	}{
		"no error":                 {nil, exit.Yes},
		"a silent yes":             {exit.Yes.Silently(), exit.Yes},
		"a silent no":              {exit.No.Silently(), exit.No},
		"a plain error":            {io.EOF, exit.Unknown},
		"a wrapped error":          {fmt.Errorf("reading: %w", exit.Usage.Errorf("no such name")), exit.Usage},
		"the outer code overrules": {exit.Unknown.Errorf("%w", exit.Usage.Errorf("bad context")), exit.Unknown},
	} {
		if got := exit.CodeOf(test.err); got != test.want {
			t.Errorf("%s: code %d, want %d", name, got, test.want)
		}
	}
	if err := exit.TimedOut.Errorf("waiting: %w", io.EOF); !errors.Is(err, io.EOF) {
		t.Errorf("%v has lost its cause", err)
	}
}
