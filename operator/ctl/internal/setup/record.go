package setup

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/field"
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

// AnnotateSettings adds annotations to the ConfigMap with the settings, if that exists.
func AnnotateSettings(ctx context.Context, conn *cluster.Conn, annotations map[string]string) error {
	if annotations == nil {
		return nil
	}
	patch := field.JSON(field.Tree{"metadata": field.Tree{"annotations": annotations}})
	_, err := configMaps.client(conn).Patch(ctx, recordName, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("noting the reason on ConfigMap %s: %w", recordName, err)
	}
	return nil
}
