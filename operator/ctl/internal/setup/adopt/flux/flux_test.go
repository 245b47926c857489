package flux

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/object"
)

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// objectsOf has the HelmRelease flux/web with the members of a spec, and then other objects.
func objectsOf(t *testing.T, spec string, others ...string) *Objects {
	t.Helper()
	o := &Objects{}
	for _, text := range append([]string{"{kind: HelmRelease, metadata: {name: web}, spec: {" + spec + "}}"}, others...) {
		if err := o.Add(toJSON(t, text), "flux"); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

func wantYAML[T any](t *testing.T, got T, text string) {
	t.Helper()
	var want T
	if err := yaml.UnmarshalStrict([]byte(text), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// wantNotes takes a part of each note, in order.
func wantNotes(t *testing.T, notes Notes, parts []string) {
	t.Helper()
	if len(notes) != len(parts) {
		t.Fatalf("the notes are %q, want %q", notes, parts)
	}
	for i, part := range parts {
		if !strings.Contains(notes[i], part) {
			t.Errorf("note %q lacks %q", notes[i], part)
		}
	}
}

func TestAReleaseHasTheNameThatFluxGaveIt(t *testing.T) {
	for spec, want := range map[string]string{
		"":                                      "web",
		"targetNamespace: apps":                 "apps-web",
		"targetNamespace: apps, releaseName: x": "x",
		"targetNamespace: " + strings.Repeat("n", 50): strings.Repeat("n", 40) + "-61dfa7c26e9c",
	} {
		if got := objectsOf(t, spec).Releases[0].ReleaseName(); got != want {
			t.Errorf("with %q the release is %s, want %s", spec, got, want)
		}
	}
}

func TestEachKindOfSourceBecomesAChart(t *testing.T) {
	const (
		template   = "chart: {spec: {chart: app, version: 1.2.3, sourceRef: {kind: HelmRepository, name: s}}}"
		ociRef     = "chartRef: {kind: OCIRepository, name: s}"
		repository = "{kind: HelmRepository, metadata: {name: s}, spec: "
		oci        = "{kind: OCIRepository, metadata: {name: s}, spec: {url: 'oci://r.example/charts/app', "
		inRegistry = "{name: app, repository: 'oci://r.example/charts', "
	)
	for name, test := range map[string]struct {
		spec    string
		sources []string
		want    string
		notes   []string
	}{
		"two Secrets": {
			template, []string{repository + "{url: 'https://c.example/', passCredentials: true, secretRef: {name: a}, certSecretRef: {name: b}}}"},
			"{name: app, version: 1.2.3, repository: 'https://c.example', passCredentials: true, secretRef: {namespace: flux, name: a}}",
			[]string{"Secret flux/b into a"},
		},
		"a password in the URL": {
			template, []string{repository + "{url: 'https://me:pw@c.example', provider: aws}}"},
			"{name: app, version: 1.2.3, repository: 'https://c.example'}", []string{"not printed"},
		},
		"a HelmChart elsewhere": {
			"chartRef: {kind: HelmChart, name: c, namespace: other}",
			[]string{
				`{kind: HelmChart, metadata: {name: c, namespace: other}, spec: {chart: charts/app, valuesFiles: [prod.yaml],
					sourceRef: {kind: HelmRepository, name: s}, verify: {secretRef: {name: keys}}}}`,
				"{kind: HelmRepository, metadata: {name: s, namespace: other}, spec: {url: 'oci://r.example', provider: gcp, certSecretRef: {name: ca}}}",
			},
			inRegistry + "version: '*', provider: gcp, secretRef: {namespace: other, name: ca}, verify: {provider: cosign, secretRef: {namespace: other, name: keys}}}",
			[]string{"prod.yaml", "chart.provider"},
		},
		"keyless": {
			ociRef, []string{oci + "ref: {tag: 1.0.0_b}, insecure: true, provider: generic, verify: {matchOIDCIdentity: [{issuer: ^a$, subject: ^b|c}]}}}"},
			inRegistry + "version: 1.0.0+b, plainHTTP: true, verify: {provider: cosign, matchOIDCIdentity: [{issuer: ^a$, subject: '.*(?:^b|c).*'}]}}", nil,
		},
		"what has no equivalent": {
			ociRef, []string{oci + "ref: {tag: 1.0.0, semver: 2.x}, verify: {provider: notation}, serviceAccountName: a, proxySecretRef: {name: p}}}"},
			inRegistry + "version: 2.x}", []string{"notation", "serviceAccountName", "proxySecretRef"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := objectsOf(t, test.spec, test.sources...)
			chart, notes, err := o.Chart(o.Releases[0])
			if err != nil {
				t.Fatal(err)
			}
			wantYAML(t, chart, test.want)
			wantNotes(t, notes, test.notes)
		})
	}
}

func TestASpecIsCarriedOverOrNamed(t *testing.T) {
	installed := []object.Manifest{
		{ID: object.Named("apps/v1", "Deployment", "flux", "web"), JSON: toJSON(t, `{metadata: {labels: {tier: front}}, spec: {template: {spec: {
			containers: [{name: a, image: "other:1"}, {name: b, image: "mirror:5000/app:2"}, {name: c, image: "mirror:5000/app-x:2"}]}}}}`)},
		{ID: object.Core("Service", "flux", "web-a"), JSON: []byte("{}")},
	}
	const (
		deployment = "{group: apps, kind: Deployment, namespace: flux, name: web}"
		selecting  = `postRenderers: [{kustomize: {images: [{name: app, newName: "mirror:5000/app"}], patches: [
			{patch: a, target: {labelSelector: tier=front}}, {patch: b, target: {name: web-.*}}, {patch: c, target: {name: misspelt}}]}}],
			driftDetection: {ignore: [{paths: [/spec/template/spec/containers/1/image]}]}`
	)
	for name, test := range map[string]struct {
		spec    string
		objects []object.Manifest
		want    string
		notes   []string
	}{
		"settings": {
			`timeout: 1m, upgrade: {timeout: 2m, remediation: {remediateLastFailure: false}}, test: {enable: true}, suspend: true,
			dependsOn: [{name: db}, {name: web, namespace: other}], valuesFrom: [{kind: Secret, name: s, valuesKey: k, targetPath: a.b, optional: true}],
			driftDetection: {mode: warn, ignore: [{paths: [/spec/replicas, /metadata/annotations/a.b~1c], target: {kind: Deployment, name: .*}}]}`, nil,
			`timeout: 2m, onFailure: Hold, checks: [{name: tests, helmTests: {}}], dependsOn: [{name: db}, {name: other-web}], drift: Report,
			valuesFrom: [{kind: Secret, namespace: flux, name: s, key: k, targetPath: a.b, optional: true}],
			ignore: [{target: {kind: Deployment}, paths: [.spec.replicas, '.metadata.annotations["a.b/c"]']}]`, nil,
		},
		"patches in order": {
			"commonMetadata: {labels: {a: b}}, postRenderers: [{kustomize: {patches: [{patch: a}]}}, {kustomize: {patches: [{patch: b, target: {kind: Job}}]}}]", nil,
			`patches: [{patch: a}, {patch: b, target: {kind: Job}}, {target: {}, patch: "kind: Any\nmetadata:\n  labels:\n    a: b\n  name: any\n"}]`, nil,
		},
		"selectors, with the objects": {
			selecting, installed,
			`patches: [{patch: a, target: ` + deployment + `}, {patch: b, target: {kind: Service, namespace: flux, name: web-a}}, {target: ` + deployment + `,
			patch: "kind: Deployment\nmetadata:\n  name: web\nspec:\n  template:\n    spec:\n      containers:\n      - name: a\n      - image: mirror:5000/app:2\n        name: b\n"}],
			ignore: [{target: ` + deployment + `, paths: ['.spec.template.spec.containers[name="b"].image']}]`,
			[]string{"patches[0] now names", "patches[1] now names", "patches[2] is left out", "images became patches"},
		},
		"selectors, without them": {
			selecting, nil, "patches: [{patch: c, target: {name: misspelt}}]",
			[]string{"patches[0] is left out", "patches[1] is left out", "images is left out", "containers/1/image"},
		},
		"no equivalent": {
			`serviceAccountName: a, install: {crds: Skip, disableHooks: false}, upgrade: {crds: CreateReplace, force: true}, fromTheFuture: 1,
			dependsOn: [{name: a, readyExpr: x}], driftDetection: {ignore: [{paths: ['']}]}`, nil, "dependsOn: [{name: a}]",
			[]string{`path ""`, "of dependsOn.readyExpr, fromTheFuture, install.crds, serviceAccountName, upgrade.force"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := objectsOf(t, test.spec, "{kind: HelmRelease, metadata: {name: web, namespace: other}}")
			converted := o.Convert(o.Releases[0], test.objects)
			wantYAML(t, converted.Spec, "{namespace: flux, releaseName: web, adopt: true, "+test.want+"}")
			wantNotes(t, converted.Notes, test.notes)
		})
	}
}
