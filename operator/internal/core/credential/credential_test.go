package credential

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func TestCredentialsAreToldFromReferencesToThem(t *testing.T) {
	for text, want := range map[string]bool{
		"adminPassword: a":   true,
		"api-token: 123456":  true,
		"db: {password: a}":  true,
		"url: db://app:a@db": true,
		"env: [{name: AWS_SECRET_ACCESS_KEY, value: a}]": true,
		"args: [--client-secret=a]":                      true,

		"password: ''":                              false,
		"existingSecret: a":                         false,
		"passwordKey: a":                            false,
		"automountServiceAccountToken: true":        false,
		"url: 'db://app:$(PASSWORD)@db'":            false,
		"image: registry:5000/a@sha256:1":           false,
		"args: [--token=$(TOKEN), --token-file=/a]": false,
		"env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: mine}}}]": false,
	} {
		var values any
		if err := yaml.Unmarshal([]byte(text), &values); err != nil {
			t.Fatal(err)
		}
		if got := In("", values); got != want {
			t.Errorf("In(%s) = %v, want %v", text, got, want)
		}
	}
}
