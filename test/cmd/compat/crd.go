package main

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// crdBreaks lists what a CRD no longer serves as a released one did. It may gain optional fields, choices and columns.
func crdBreaks(releasedYAML, currentYAML []byte) (breaks []string, err error) {
	var released, current apiextensions.CustomResourceDefinition
	if err := errors.Join(yaml.Unmarshal(releasedYAML, &released), yaml.Unmarshal(currentYAML, &current)); err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(released.Spec.Names, current.Spec.Names) || released.Spec.Scope != current.Spec.Scope {
		breaks = append(breaks, "the CRD's names or scope have changed")
	}
	for _, old := range released.Spec.Versions {
		i := slices.IndexFunc(current.Spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool {
			return v.Name == old.Name && v.Served
		})
		if i < 0 {
			breaks = append(breaks, old.Name+" is no longer served")
			continue
		}
		now := current.Spec.Versions[i]
		was, is := old.AdditionalPrinterColumns, now.AdditionalPrinterColumns
		if !slices.Equal(was, is[:min(len(is), len(was))]) {
			breaks = append(breaks, old.Name+": the columns of kubectl get have changed")
		}
		breaks = append(breaks, schemaBreaks(old.Name, *old.Schema.OpenAPIV3Schema, *now.Schema.OpenAPIV3Schema)...)
	}
	return breaks, nil
}

func schemaBreaks(path string, old, now apiextensions.JSONSchemaProps) (breaks []string) {
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		if property, kept := now.Properties[name]; kept {
			breaks = append(breaks, schemaBreaks(path+"."+name, old.Properties[name], property)...)
		} else {
			breaks = append(breaks, path+"."+name+" is gone")
		}
	}
	if old.Items != nil && now.Items != nil {
		breaks = append(breaks, schemaBreaks(path+"[]", *old.Items.Schema, *now.Items.Schema)...)
	}
	for _, name := range now.Required {
		if !slices.Contains(old.Required, name) {
			breaks = append(breaks, path+"."+name+" has become required")
		}
	}
	lost := func(choice apiextensions.JSON) bool {
		return !slices.ContainsFunc(now.Enum, func(c apiextensions.JSON) bool { return reflect.DeepEqual(c, choice) })
	}
	if now.Enum != nil && (old.Enum == nil || slices.ContainsFunc(old.Enum, lost)) {
		breaks = append(breaks, path+" has lost a choice")
	}
	if !reflect.DeepEqual(old.XMapType, now.XMapType) {
		breaks = append(breaks, path+" has another map type")
	}
	for _, schema := range []*apiextensions.JSONSchemaProps{&old, &now} {
		schema.Description, schema.Properties, schema.Items, schema.Required, schema.Enum = "", nil, nil, nil, nil
		schema.XMapType = nil
	}
	if !reflect.DeepEqual(old, now) {
		breaks = append(breaks, path+" has another type, default or rule")
	}
	return breaks
}
