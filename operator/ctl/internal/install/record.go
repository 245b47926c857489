package install

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const (
	// recordName is the ConfigMap that keeps the settings. It outlives uninstall.
	recordName    = "ballast-install"
	recordVersion = "1"
)

func encodeRecord(settings Settings, namespace string) (*unstructured.Unstructured, error) {
	values, err := yaml.JSONToYAML(settings)
	if err != nil {
		return nil, err
	}
	record := configMaps.object(namespace, recordName)
	return record, unstructured.SetNestedStringMap(record.Object, map[string]string{"version": recordVersion, "values.yaml": string(values)}, "data")
}

func decodeRecord(data map[string]string) (Settings, error) {
	if data["version"] != recordVersion {
		return nil, fmt.Errorf("its format is %q, and this addonctl reads %q", data["version"], recordVersion)
	}
	return ParseValues([]byte(data["values.yaml"]))
}
