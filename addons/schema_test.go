package addons_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestSchemaErrorsNameTheKeyAndNotTheValue(t *testing.T) {
	in := files{
		"values.yaml": "name: n",
		"values.schema.json": `{"required": ["name"], "additionalProperties": false, "properties": {
			"name": true, "sub": true, "replicas": {"type": "integer", "minimum": 1.5}, "mode": {"enum": ["a", "b"]},
			"token": {"$ref": "schemas/token.json#/$defs/token"}, "size": {"anyOf": [{"type": "number"}, {"const": "big"}]}}}`,
		"schemas/token.json":            `{"$defs": {"token": {"pattern": "^t-"}}}`,
		"charts/sub/Chart.yaml":         chartYAML("sub", "1.0.0"),
		"charts/sub/values.schema.json": `{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"ip": {"format": "ipv4"}}}`,
	}.input(t)
	quoted := `"` + secret + `"`
	for values, words := range map[string]string{
		`{"name": null}`:                 "name is required",
		`{"replcas": ` + quoted + `}`:    "replcas is not a known key (known: replicas, ",
		`{"replicas": ` + quoted + `}`:   "replicas must be integer, not string",
		`{"replicas": 0}`:                "replicas must be at least 1.5",
		`{"mode": ` + quoted + `}`:       `mode must be one of ["a","b"]`,
		`{"token": ` + quoted + `}`:      "token must match ^t-",
		`{"size": ` + quoted + `}`:       `size must be number, not string, or size must be "big"`,
		`{"sub": {"ip":` + quoted + `}}`: "sub.ip must have the format ipv4",
		`{"sub": ` + quoted + `}`:        "sub: the values of a subchart must be a map",
	} {
		in.Values = []byte(values)
		expectNoSecret(t, expectRenderError(t, in, "ValuesInvalid", words))
	}
	in.Values = []byte(`{"replicas": 2, "token": "t-1"}`)
	mustRender(t, in)
}

func TestASchemaSeesOnlyItsChart(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema was fetched") }))
	defer server.Close()
	in := files{"values.schema.json": `{"properties": {"a": {"$ref": "` + server.URL + `/k8s.json#/definitions/Pod"}, "b": {"type": "string"}}}`}.input(t)
	in.Values = []byte(`{"a": 1}`)
	mustRender(t, in)
	in.Values = []byte(`{"b": 1}`)
	expectRenderError(t, in, "ValuesInvalid", "b must be string")

	outside := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(outside, []byte("true"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectRenderError(t, files{"values.schema.json": `{"$ref": "file://` + outside + `"}`}.input(t), "RenderFailed", "the chart has no such file")
}
