package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// Source is a Secret or ConfigMap. It is parsed only if an Addon refers to it.
type Source struct {
	v1.ObjectRef

	place string
	json  []byte
}

// Source returns the files' version of a Secret or ConfigMap. One that names no namespace
// stands for any, because kubectl is told that apart from the files.
func (s *Set) Source(ref v1.ObjectRef) (Source, bool) {
	for _, namespace := range []string{ref.Namespace, ""} {
		ref.Namespace = namespace
		for _, source := range slices.Backward(s.Sources) {
			if source.ObjectRef == ref {
				return source, true
			}
		}
	}
	return Source{}, false
}

// Data returns the keys that the object would have once applied.
func (s Source) Data() (map[string][]byte, error) {
	var secret corev1.Secret
	var configMap corev1.ConfigMap
	var err error
	if s.Kind == "Secret" {
		err = json.Unmarshal(s.json, &secret)
	} else {
		err = json.Unmarshal(s.json, &configMap)
	}
	if err != nil {
		// The parser's own words could quote a value.
		return nil, fmt.Errorf("%s: the data of %s is not all strings, or not base64 where it must be", s.place, s.ObjectRef)
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	maps.Copy(data, configMap.BinaryData)
	for _, texts := range []map[string]string{secret.StringData, configMap.Data} {
		for key, text := range texts {
			data[key] = []byte(text)
		}
	}
	return data, nil
}
