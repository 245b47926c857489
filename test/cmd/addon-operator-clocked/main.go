// Command addon-operator-clocked is addon-operator, on a clock that the end-to-end tests can move ahead.
package main

import (
	"log"
	"os"

	"ballast.sh/ballast/operator"
	"ballast.sh/ballast/test/internal/remoteclock"
)

func main() {
	clock, err := remoteclock.Serve()
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(operator.MainWithClock(os.Args[1:], clock))
}
