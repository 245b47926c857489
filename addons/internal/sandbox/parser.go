package sandbox

import (
	"context"
	"encoding/json"

	"ballast.sh/ballast/addons/internal/fault"
)

// parsers holds every Parser's function by its name. Parent and child are one binary, so both have them all.
var parsers = map[string]func(input Input, args []byte) ([]byte, error){}

// Parser reads input that may take any amount of memory or time. Its Args and its Result travel as JSON.
type Parser[Args, Result any] struct{ what, reason string }

// NewParser is for the declaration of a package's variable, which is set before a child serves.
// The subject names the input in errors, and the reason goes to those errors that have none.
func NewParser[Args, Result any](subject, reason string, parse func(Input, Args) (Result, error)) Parser[Args, Result] {
	p := Parser[Args, Result]{what: "reading " + subject, reason: reason}
	parsers[p.what] = func(input Input, encoded []byte) ([]byte, error) {
		var args Args
		if err := json.Unmarshal(encoded, &args); err != nil {
			return nil, fault.From(reason, err)
		}
		result, err := parse(input, args)
		if err == nil {
			encoded, err = json.Marshal(result)
		}
		if err != nil {
			return nil, fault.From(reason, err)
		}
		return encoded, nil
	}
	return p
}

// Parse calls the parser's function in one of a pool's children.
func (p Parser[Args, Result]) Parse(ctx context.Context, pool *Pool, input []byte, args Args) (result Result, err error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return result, err
	}
	reply, err := pool.run(ctx, work{what: p.what, reason: p.reason, input: input, job: job{Parser: p.what, Args: encoded}})
	if err == nil {
		err = json.Unmarshal(reply.Parsed, &result)
	}
	return result, err
}
