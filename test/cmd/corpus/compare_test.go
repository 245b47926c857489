package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/test/internal/cluster"
)

func TestTheComparisonExcusesOnlyNormalisationsAndGeneratedValues(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, "
	for reason, c := range map[string]struct {
		ours, helm string
		want       []string
	}{
		"normalised": {
			ours: secret + "data: {a: Yg==}}",
			helm: "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {}}, stringData: {a: b}, status: {a: b}}]}",
		},
		"generated":            {ours: secret + "type: mine}", helm: secret + "type: RANDOM}"},
		"generated, and lost":  {secret + "}", secret + "type: RANDOM}", []string{`Secret s: .type is absent, and Helm's is "one"`}},
		"another value":        {secret + "type: 1}", secret + "type: '1'}", []string{`Secret s: .type is 1, and Helm's is "1"`}},
		"another empty":        {secret + "}", secret + "data: {}}", []string{"Secret s: .data is absent, and Helm's is {}"}},
		"a real bundle":        {secret + "}", secret + "caBundle: LS0tLS1CRUdJTg==}", []string{`Secret s: .caBundle is absent, and Helm's is "LS0tLS1CRUdJTg=="`}},
		"another object":       {"{apiVersion: v1, kind: Pod, metadata: {name: p}}", secret + "}", []string{"Secret s is missing", "Pod p is not Helm's"}},
		"env without a repeat": {secret + "env: [{name: a}]}", secret + "env: [{name: a}, {name: b}]}", []string{`Secret s: .env[1].name is absent, and Helm's is "b"`}},
	} {
		parse := func(text, random string) []*unstructured.Unstructured {
			objects, err := cluster.Parse(strings.ReplaceAll(text, "RANDOM", random))
			if err != nil {
				t.Fatal(err)
			}
			return objects
		}
		got, _ := compare(parse(c.ours, ""), parse(c.helm, "one"), parse(c.helm, "two"))
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
