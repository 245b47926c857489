package main

import (
	"strings"
	"testing"
)

func TestOnlyAdditionsToTheCRDAreCompatible(t *testing.T) {
	const released = `spec: {scope: Cluster, versions: [{name: v1, served: true, additionalPrinterColumns: [{name: Ready}], schema: {openAPIV3Schema: {
  required: [], properties: {drift: {type: string, enum: [Repair, Report]}, ignore: {items: {properties: {path: {type: string}}}}}}}}]}`
	for _, test := range []struct{ from, to, want string }{
		{"drift: {", "more: {type: string}, drift: {description: new, ", ""},
		{"Report]", "Report, Ask]", ""},
		{"{name: Ready}", "{name: Ready}, {name: More}", ""},
		{"{name: Ready}", "{name: More}, {name: Ready}", "v1: the columns of kubectl get have changed"},
		{"Repair, Report", "Repair", "v1.drift has lost a choice"},
		{"required: []", "required: [drift]", "v1.drift has become required"},
		{"path: {", "paths: {", "v1.ignore[].path is gone"},
		{"path: {type: string", "path: {type: string, maxLength: 3", "v1.ignore[].path has another type, default or rule"},
		{"items: {", "items: {x-kubernetes-map-type: atomic, ", "v1.ignore[] has another map type"},
		{"served: true", "served: false", "v1 is no longer served"},
		{"Cluster", "Namespaced", "the CRD's names or scope have changed"},
	} {
		breaks, err := crdBreaks([]byte(released), []byte(strings.Replace(released, test.from, test.to, 1)))
		if got := strings.Join(breaks, "; "); got != test.want || err != nil {
			t.Errorf("%s in place of %s: got %q (error: %v), want %q", test.to, test.from, got, err, test.want)
		}
	}
}
