// Package cmdline holds the rules for a command line that addonctl and the operator share.
package cmdline

import (
	"fmt"

	"github.com/spf13/pflag"
)

// list is the value of a flag that may be repeated. pflag's own slices and arrays have this method.
type list interface{ GetSlice() []string }

// RefuseRepeats fails if the arguments give two different values to a flag that holds one, since pflag would keep only the last.
// A switch may be repeated, so that a script's caller can turn it off. RefuseRepeats sets no flag.
func RefuseRepeats(flags *pflag.FlagSet, args []string) error {
	again := pflag.NewFlagSet(flags.Name(), pflag.ContinueOnError)
	again.AddFlagSet(flags)
	given := map[string]string{}
	var repeated error
	err := again.ParseAll(args, func(flag *pflag.Flag, value string) error {
		_, isList := flag.Value.(list)
		earlier, isRepeat := given[flag.Name]
		isSwitch := flag.Value.Type() == "bool"
		if isRepeat && !isList && !isSwitch && earlier != value {
			// The values are not quoted, since one may be a token.
			repeated = fmt.Errorf("--%s is given twice, and takes only one value", flag.Name)
		}
		given[flag.Name] = value
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading the flags: %w", err)
	}
	return repeated
}
