package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"ballast.sh/ballast/operator/internal/core/object"
)

// Format is a value of -o.
type Format string

// The formats. Without -o, the answer is for people.
const (
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// List is how every list prints: {"items": [...]}.
type List[T any] struct {
	Items []T `json:"items"`
}

// Items makes a List in which no items print as [], not as null.
func Items[T any](items []T) List[T] {
	if items == nil {
		items = []T{}
	}
	return List[T]{items}
}

// Flag gives a command -o, which takes json, yaml and any extra formats.
func Flag(cmd *cobra.Command, extra ...Format) *Format {
	flag := &formatFlag{allowed: []string{string(JSON), string(YAML)}}
	for _, format := range extra {
		flag.allowed = append(flag.allowed, string(format))
	}
	cmd.Flags().VarP(flag, "output", "o", "Print as "+flag.choices())
	// Registering fails only for a flag that does not exist, or a second time.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp))
	return &flag.format
}

type formatFlag struct {
	format  Format
	allowed []string
}

func (f *formatFlag) String() string { return string(f.format) }
func (f *formatFlag) Type() string   { return "format" }

func (f *formatFlag) choices() string {
	last := len(f.allowed) - 1
	return strings.Join(f.allowed[:last], ", ") + " or " + f.allowed[last]
}

func (f *formatFlag) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return fmt.Errorf("use %s", f.choices())
	}
	f.format = Format(value)
	return nil
}

// Structured reports whether the format is one that Encode writes.
func (f Format) Structured() bool { return f == JSON || f == YAML }

// Print gives an answer: the value in a structured format, and otherwise what show prints.
func (f Format) Print(out io.Writer, value any, show func(*Printer)) error {
	if f.Structured() {
		return f.Encode(out, value)
	}
	p := New(out)
	show(p)
	return p.Err()
}

// Encode writes one value as YAML or as indented JSON.
func (f Format) Encode(out io.Writer, value any) error {
	return f.encode(out, value, "  ", "")
}

// Stream writes one of a series of values: a line of JSON, or a YAML document after "---".
func (f Format) Stream(out io.Writer, value any) error {
	return f.encode(out, value, "", "---\n")
}

func (f Format) encode(out io.Writer, value any, indent, separator string) error {
	data, isEncoded := value.(json.RawMessage)
	if !isEncoded || f != YAML {
		var buffer bytes.Buffer
		encoder := json.NewEncoder(&buffer)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", indent)
		if err := encoder.Encode(value); err != nil {
			return fmt.Errorf("encoding the answer: %w", err)
		}
		data = buffer.Bytes()
	}
	if f != YAML {
		_, err := out.Write(escape(data, jsonEscape))
		return err
	}
	document, err := toYAML(data)
	if err != nil {
		return fmt.Errorf("encoding the answer: %w", err)
	}
	_, err = out.Write(append([]byte(separator), document...))
	return err
}

// Manifests is Objects for what is JSON already.
func Manifests(out io.Writer, format Format, manifests []object.Manifest) error {
	objects := make([]any, len(manifests))
	for i, manifest := range manifests {
		objects[i] = manifest.JSON
		if format == JSON {
			objects[i] = manifest.Tree() // A manifest has < as \u003c.
		}
	}
	return Objects(out, format, objects)
}

// Objects writes Kubernetes objects as kubectl reads them: a List in JSON, and otherwise YAML documents.
func Objects[T any](out io.Writer, format Format, objects []T) error {
	if format == JSON {
		return format.Encode(out, struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			List[T]
		}{"v1", "List", Items(objects)})
	}
	// Writing YAML is slow enough to be worth every core.
	documents := make([]bytes.Buffer, len(objects))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, object := range objects {
		group.Go(func() error { return YAML.Stream(&documents[i], object) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i := range documents {
		if _, err := documents[i].WriteTo(out); err != nil {
			return err
		}
	}
	return nil
}
