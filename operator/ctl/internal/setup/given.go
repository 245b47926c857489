package setup

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"k8s.io/apimachinery/pkg/util/validation"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Given holds the values of --values, --set and --image.
type Given struct {
	Files, Sets []string
	// Image is nil without the flag.
	Image *string
}

// Parse checks the options and the namespace, and fills in the changes: the files, then each --set, then --image.
func (o *Options) Parse(given Given, stdin io.Reader, namespace string) error {
	if problems := validation.IsDNS1123Label(namespace); len(problems) > 0 {
		return exit.Usage.Errorf("--operator-namespace %q: %s", namespace, problems[0])
	}
	if o.Timeout <= 0 {
		return exit.Usage.Errorf("--timeout must be more than 0; --wait=false does not wait")
	}
	add := func(flag, text string, parse func(string) (Settings, error)) error {
		change, err := parse(text)
		if err != nil {
			return exit.Usage.Errorf("%s %s: %w", flag, text, err)
		}
		if err := change.RefuseProxyPassword(); err != nil {
			return exit.Usage.Errorf("%w", err)
		}
		o.Changes = append(o.Changes, change)
		return nil
	}
	var errs []error
	for _, path := range given.Files {
		errs = append(errs, add("--values", path, func(path string) (Settings, error) { return readSettings(stdin, path) }))
	}
	for _, set := range given.Sets {
		errs = append(errs, add("--set", set, ParseSet))
	}
	if given.Image != nil {
		errs = append(errs, add("--image", *given.Image, ParseImage))
	}
	return errors.Join(errs...)
}

func readSettings(stdin io.Reader, path string) (Settings, error) {
	read := os.ReadFile
	if path == "-" {
		read = func(string) ([]byte, error) { return io.ReadAll(stdin) }
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	return ParseValues(data)
}

// PrintDefaults prints every setting with its default.
func PrintDefaults(out io.Writer) error {
	values, err := fs.ReadFile(charts.Ballast(), "values.yaml")
	if err == nil {
		_, err = out.Write(values)
	}
	return err
}
