package object

import (
	"encoding/json"
	"fmt"
	"maps"
)

// Data returns the keys of a Secret or a ConfigMap. In one that comes from a file, stringData counts too.
func (l *Live) Data() (map[string][]byte, error) {
	var binary map[string][]byte
	var text map[string]string
	var err error
	if l.Is("Secret") {
		var secret struct {
			Data       map[string][]byte
			StringData map[string]string
		}
		err = json.Unmarshal(l.JSON, &secret)
		binary = secret.Data
		text = secret.StringData
	} else {
		var configMap struct {
			BinaryData map[string][]byte
			Data       map[string]string
		}
		err = json.Unmarshal(l.JSON, &configMap)
		binary = configMap.BinaryData
		text = configMap.Data
	}
	if err != nil {
		// The parser's own words could quote a value.
		return nil, fmt.Errorf("the data of %s is not all strings, or not base64 where it must be", l.ObjectRef)
	}
	data := map[string][]byte{}
	maps.Copy(data, binary)
	for key, value := range text {
		data[key] = []byte(value)
	}
	return data, nil
}
