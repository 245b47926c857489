package health

import (
	"regexp/syntax"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// An estimate returns about how many bytes a call will build. A method's receiver is its first argument.
type estimate func(args []ref.Val) int

// estimates has every function whose result can be large. A test fails if the library gains a function that nobody has considered.
var estimates = map[string]estimate{
	operators.Add: sumBytes,
	"replace":     replaceBytes,
	"split":       splitBytes,
	"join":        joinBytes,
	"matches":     matchBytes,

	"bytes":  conversionTo(types.BytesType),
	"string": conversionTo(types.StringType),

	"lowerAscii":       times(1),
	"upperAscii":       times(1),
	"reverse":          times(1),
	"substring":        times(1),
	"base64.decode":    times(1),
	"base64.decodeUrl": times(1),
	"base64.encode":    times(2),
	"base64.encodeUrl": times(2),
	"strings.quote":    times(2),
	"format":           times(2),
	"optional.unwrap":  listBytes,
	"unwrapOpt":        listBytes,

	// CEL gives these an unbounded cost, so an expression that calls one never has a result.
	"json.encode": unbounded,
	"json.parse":  unbounded,
	"yaml.encode": unbounded,
	"yaml.parse":  unbounded,
}

func unbounded([]ref.Val) int { return memoryLimit + 1 }

// times is for a function whose result is at most some multiple of its arguments.
func times(factor int) estimate {
	return func(args []ref.Val) (bytes int) {
		for _, arg := range args {
			bytes += factor * printedBytes(arg, memoryLimit)
		}
		return bytes
	}
}

func conversionTo(kind ref.Type) estimate {
	return func(args []ref.Val) int {
		if args[0].Type() == kind {
			return 0
		}
		return ownBytes(args[0])
	}
}

func listBytes(args []ref.Val) int { return ownBytes(args[0]) }

func sumBytes(args []ref.Val) int {
	// The macros map and filter append to their result in place.
	if _, inPlace := args[0].(traits.MutableLister); inPlace {
		return ownBytes(args[1])
	}
	return ownBytes(args[0]) + ownBytes(args[1])
}

func replaceBytes(args []ref.Val) int {
	text := textOf(args[0])
	matches := atMost(strings.Count(text, textOf(args[1])), args[3:])
	return len(text) + matches*len(textOf(args[2]))
}

func splitBytes(args []ref.Val) int {
	parts := strings.Count(textOf(args[0]), textOf(args[1])) + 1
	return itemBytes * atMost(parts, args[2:])
}

func joinBytes(args []ref.Val) int {
	bytes := printedBytes(args[0], memoryLimit)
	if len(args) > 1 {
		items := ownBytes(args[0]) / itemBytes
		bytes += items * len(textOf(args[1]))
	}
	return bytes
}

// matchBytes refuses a regular expression that is too large by itself. Others count for nothing, since none outlasts its call.
func matchBytes(args []ref.Val) int {
	const instructionBytes, groupBytes, unicodeClassBytes = 128, 16, 8 << 10
	pattern := textOf(args[1])
	classes := strings.Count(pattern, `\p`) + strings.Count(pattern, `\P`)
	if parsing := len(pattern)*instructionBytes + classes*unicodeClassBytes; parsing > memoryLimit {
		return parsing
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0 // The call reports it.
	}
	// The matcher may run a thread for each instruction, and each thread has room for every group.
	if matching := instructions(parsed) * (instructionBytes + groupBytes*parsed.MaxCap()); matching > memoryLimit {
		return matching
	}
	return 0
}

// instructions is about the size of a regular expression once its repeats are written out.
func instructions(re *syntax.Regexp) int {
	count := 1
	if re.Op == syntax.OpLiteral {
		count = len(re.Rune)
	}
	for _, sub := range re.Sub {
		count += instructions(sub)
	}
	return count * max(1, re.Min, re.Max)
}

// atMost applies the optional last argument of replace and split, where a negative number means no limit.
func atMost(count int, optional []ref.Val) int {
	for _, arg := range optional {
		if limit, isInt := arg.(types.Int); isInt && limit >= 0 {
			return min(count, int(limit))
		}
	}
	return count
}

// textOf is empty for an argument of the wrong type, which the call then reports.
func textOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

// ownBytes is the size of a value, without that of the items which it refers to.
func ownBytes(value ref.Val) int {
	switch value := value.(type) {
	case types.String:
		return len(value)
	case types.Bytes:
		return len(value)
	case traits.Lister:
		return itemBytes * int(value.Size().(types.Int))
	}
	return 0
}

// printedBytes is about the length of a value as text. It stops counting once that is over limit: a small list that holds another
// twice, which holds another twice, can stand for more items than could ever be counted.
func printedBytes(value ref.Val, limit int) int {
	const longestDouble = 320
	bytes := itemBytes
	switch value := value.(type) {
	case types.Double:
		return longestDouble
	case *types.Optional:
		if value.HasValue() {
			bytes += printedBytes(value.GetValue(), limit)
		}
	case traits.Iterable:
		for items := value.Iterator(); bytes <= limit && items.HasNext() == types.True; {
			item := items.Next()
			bytes += printedBytes(item, limit-bytes)
			if entries, isMap := value.(traits.Mapper); isMap {
				bytes += printedBytes(entries.Get(item), limit-bytes)
			}
		}
	default:
		bytes += ownBytes(value)
	}
	return bytes
}
