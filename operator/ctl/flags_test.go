package ctl

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// twoValues returns two different values that a flag accepts.
func twoValues(t *testing.T, flag *pflag.Flag) []string {
	for _, pair := range [][]string{{"true", "false"}, {"1", "2"}, {"1h", "2h"}, {"json", "yaml"}} {
		if flag.Value.Set(pair[0]) == nil && flag.Value.Set(pair[1]) == nil {
			return pair
		}
	}
	t.Fatalf("--%s accepts none of the sample values", flag.Name)
	return nil
}

// parseFlags parses a command's flags as a run does, and stops before the command's work.
func parseFlags(t *testing.T, path, flags []string) (*cobra.Command, error) {
	root := newRoot(io.Discard, io.Discard)
	cmd, _, _ := root.Find(path)
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(*cobra.Command, []string) error { return nil }
	return execute(t.Context(), root, slices.Concat(path, flags))
}

func TestNoFlagForgetsAnEarlierValue(t *testing.T) {
	refused, collected := 0, 0
	var walk func(cmd *cobra.Command)
	walk = func(cmd *cobra.Command) {
		path := strings.Fields(cmd.CommandPath())[1:]
		cmd.InheritedFlags() // This adds them to the command's own.
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			values := twoValues(t, flag)
			first, second := "--"+flag.Name+"="+values[0], "--"+flag.Name+"="+values[1]
			parsed, err := parseFlags(t, path, []string{first, second})
			kept := 1
			if list, ok := parsed.Flag(flag.Name).Value.(interface{ GetSlice() []string }); ok {
				kept = len(list.GetSlice())
			}
			isRefused := err != nil && strings.Contains(err.Error(), "--"+flag.Name+" is given twice")
			switch {
			case flag.Value.Type() == "bool":
				if isRefused {
					t.Errorf("%s %s cannot be turned off again", cmd.CommandPath(), first)
				}
			case kept == 2 && !isRefused:
				collected++
			case kept == 1 && isRefused:
				refused++
			default:
				t.Errorf("%s %s %s keeps %d values, and says: %v", cmd.CommandPath(), first, second, kept, err)
			}
		})
		for _, child := range cmd.Commands() {
			walk(child)
		}
	}
	for _, cmd := range newRoot(io.Discard, io.Discard).Commands() {
		walk(cmd)
	}
	if refused == 0 || collected == 0 {
		t.Errorf("%d flags were refused, and %d collected their values", refused, collected)
	}
}

func TestAFlagMayBeRepeatedWithTheSameValue(t *testing.T) {
	if _, err := parseFlags(t, []string{"lint"}, strings.Fields("-k a --kustomize=a -RR --context eu --context eu -- -k b")); err != nil {
		t.Error(err)
	}
}
