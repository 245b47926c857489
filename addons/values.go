package addons

import (
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/values"
)

// ValuesFile is the content of one valuesFrom entry. No error quotes its Data, which may be secret.
type ValuesFile struct {
	// Source names it in messages, as in "Secret kube-system/dns key values.yaml".
	Source string
	Data   []byte
	// TargetPath, if set, is where Data goes as one string.
	TargetPath string
}

// MergeValues merges the files in order, then spec.values, then spec.valuesYAML, then the last files. It returns JSON, with
// equal bytes for equal values. Nulls are kept, to remove the chart's defaults. A key that is repeated with another value is an error.
func MergeValues(from []ValuesFile, spec v1.AddonSpec, last ...ValuesFile) ([]byte, error) {
	return mergeValues(from, spec, last, values.Parse)
}

// MergeStoredValues is MergeValues for what a user cannot correct: the values of a stored revision, or a chart's defaults.
// Like Helm, it takes the last value of a repeated key.
func MergeStoredValues(from []ValuesFile, spec v1.AddonSpec, last ...ValuesFile) ([]byte, error) {
	return mergeValues(from, spec, last, values.ParseAsHelm)
}

type valuesParser func(file []byte) (values.Values, error)

func mergeValues(from []ValuesFile, spec v1.AddonSpec, last []ValuesFile, parse valuesParser) ([]byte, error) {
	files := slices.Clone(from)
	if spec.Values != nil {
		files = append(files, ValuesFile{Source: "spec.values", Data: spec.Values.Raw})
	}
	files = append(files, ValuesFile{Source: "spec.valuesYAML", Data: []byte(spec.ValuesYAML)})
	files = append(files, last...)
	merged := values.Values{}
	var data []byte
	for _, file := range files {
		err := file.mergeInto(merged, parse)
		if err == nil {
			// The limits are checked after each file, so that many files cannot pile up in memory first.
			data, err = values.Encode(merged)
		}
		if err != nil {
			return nil, fault.From(fault.ValuesInvalid, fmt.Errorf("%s: %w", file.Source, err))
		}
	}
	return data, nil
}

func (f ValuesFile) mergeInto(merged values.Values, parse valuesParser) error {
	if err := limit.Values.Check(int64(len(f.Data))); err != nil {
		return err
	}
	if f.TargetPath != "" {
		return values.Set(merged, f.TargetPath, f.Data)
	}
	parsed, err := parse(f.Data)
	values.Merge(merged, parsed)
	return err
}
