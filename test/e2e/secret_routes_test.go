package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// secretRoute is one way for a password to get into an addon.
type secretRoute struct {
	name string
	// password is a template expression. With none, the addon is plain manifests in a Secret.
	password string
	// stored is what the chart's own Secret holds, if it has one. derived puts a form of the password in a ConfigMap.
	stored  string
	derived bool
	spec    string
}

const generatedPassword = `printf "%s/%s" (randAlphaNum 8) (randAlphaNum 8)`

var secretRoutes = []secretRoute{
	{name: "given", password: ".Values.password", stored: "$password", spec: "valuesFrom: [{kind: Secret, name: source}]"},
	{name: "generated", password: generatedPassword, stored: "$password"},
	{name: "embedded", password: generatedPassword, stored: `print "password=" $password`, derived: true},
	{name: "unstored", password: generatedPassword, derived: true},
	{name: "lookup", password: `(lookup "v1" "Secret" .Release.Namespace "source").data.password | b64dec`, derived: true},
	{name: "manifests"},
}

var (
	templateForms = []string{"toString", "urlquery", "b64enc", "upper", "sha256sum", `printf "db://u:%s@host"`}
	pastedForms   = []func(string) string{
		strings.Clone, url.QueryEscape, base64Of, func(text string) string { return "--password=" + text },
		func(text string) string { return "connect to db://u:" + text + "@host" },
	}
)

func (r secretRoute) chart(form string) chartFiles {
	documents := []string{"{{ $password := " + r.password + " }}"}
	web, data := workload{name: releaseName, image: "{{ .Values.image }}"}, "colour: red"
	if r.stored != "" {
		web.container = "env: [{name: STORED, valueFrom: {secretKeyRef: {name: login, key: password}}}]"
		documents = append(documents, "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: {{ "+r.stored+" | quote }} }}")
	}
	if r.derived {
		data += ", derived: {{ $password | " + form + " | quote }}"
	}
	return chartOf(append(documents, web.yaml(), chartConfigMap("web", data+" "))...)
}

// planting follows one route, and gathers the secrets that it plants and all that Ballast prints.
type planting struct {
	*harness
	route   secretRoute
	random  *rand.Rand
	secrets []string
	printed map[string]string
}

func (p *planting) invent() string {
	secret := fmt.Sprintf("%x/%x", p.random.Uint32()|1<<31, p.random.Uint32())
	p.secrets = append(p.secrets, secret)
	return secret
}

// setSource writes the Secret that the routes take their passwords from.
func (p *planting) setSource(password, image string) {
	manifests := workload{name: p.route.name, image: image}.yaml() + "---\n" + chartConfigMap("web", "colour: red, derived: "+password)
	values := fmt.Sprintf("{password: %s, tokens: {%s: admin}}", password, p.invent())
	p.apply("user", fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {password: %q, values.yaml: %q, manifests.yaml: %q}}",
		password, values, manifests))
}

// harvest notes the secrets that the chart has put into the cluster, and returns one.
func (p *planting) harvest() string {
	if p.route.derived {
		p.secrets = append(p.secrets, p.object("ConfigMap", "web").field(".data.derived"))
	}
	if p.route.stored != "" {
		plain, err := base64.StdEncoding.DecodeString(p.object("Secret", "login").field(".data.password"))
		p.check(err)
		p.secrets = append(p.secrets, strings.TrimPrefix(string(plain), "password="))
	}
	return p.secrets[len(p.secrets)-1]
}

func (p *planting) paste(secret string) string {
	pasted := pastedForms[p.random.IntN(len(pastedForms))](secret)
	p.secrets = append(p.secrets, pasted)
	return pasted
}

func (p *planting) print(command string, readable ...string) {
	p.t.Helper()
	result := p.addonctl(append(strings.Fields(command), p.route.name)...)
	p.printed[command] += result.Stdout + result.Stderr
	if missing := missingFrom(result.Stdout, readable); len(missing) > 0 {
		p.t.Errorf("%s lacks %q:\n%v", command, missing, result.Result)
	}
}

// upgrade installs the addon with the image web:1, and moves it to web:2.
func (p *planting) upgrade() *testAddon {
	name, password := withName(p.route.name), p.invent()
	p.setSource(password, "web:1")
	if p.route.password == "" {
		a := p.install(nil, name, withSpec("chart: {name: plain, format: Manifests, from: {kind: Secret, name: source}}"))
		p.setSource(p.invent(), "web:2")
		a.waitRevision(2)
		p.print("history", "come from a Secret")
		return a
	}
	form, spec, next := templateForms[p.random.IntN(len(templateForms))], withSpec("{"+p.route.spec+"}"), withValues("image: web:2")
	a := p.install(p.route.chart(form), name, spec, withValues("image: web:1"))
	p.harvest()
	p.printed["diff"] = p.diff(p.addonYAML(a.name, a.get().Spec.Chart, spec, next)).wantOutput("web:1 → web:2").Stdout
	a.upgrade(next)
	return a
}

func (p *planting) follow() {
	a := p.upgrade()
	current := p.harvest()
	p.addonctl("freeze", a.name).wantCode(0)
	p.addonctl("suspend", a.name).wantCode(0)
	a.waitCondition(v1.ConditionSuspended, "")
	// No revision ever holds this password, since it is rotated again before the freeze ends.
	rotated := p.invent()
	p.setSource(rotated, "web:2")
	p.kubectl("set", "image", "deploy/"+a.name, "web=web:3")
	p.kubectl("set", "env", "deploy/"+a.name, "CURRENT="+p.paste(current), "ROTATED="+p.paste(rotated), "LEVEL=debug")
	p.object("ConfigMap", "web").patch("kubectl-edit", fmt.Sprintf("data: {colour: %q}", p.paste(rotated)))
	p.setSource(p.invent(), "web:2")
	a.waitChange(store.Edited, podSpec+`.containers[name="web"].env[name="ROTATED"]`)
	p.print("keep", "web:3")
	p.print("resume --dry-run", "web:3 → web:2")
	p.print("blame --verbose", ".image")
	p.print("status")
	p.printed["the status"] = fmt.Sprint(a.get().Status)
	p.addonctl("unfreeze", a.name).wantCode(0)
	p.addonctl("resume", a.name).wantCode(0)
	p.object("Deployment", a.name).waitField(firstImage, "web:2")
	a.waitReady()
	p.print("history --limit=0", "web:1 → web:2", "web:3 → web:2")
	p.print("diff --revisions=1,2", "web:1 → web:2")
	p.print("get manifest --revision=1", "image: web:1")
	p.print("get values")
}

// BALLAST_SEED chooses other passwords, and other encodings of them.
func TestNoSecretReachesAnyOutputByAnyRouteAndAnImageDoes(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	var secrets []string
	places := map[string]string{}
	for i, route := range secretRoutes {
		p := &planting{harness: h.in(h.name + "-" + route.name), route: route, printed: map[string]string{}}
		p.random = rand.New(rand.NewPCG(h.faultSeed(), uint64(i)))
		h.createNamespace(p.namespace)
		p.follow()
		secrets = append(secrets, p.secrets...)
		for command, text := range p.printed {
			places[route.name+": "+command] = text
		}
	}
	h.waitCopied()
	places["the copy"] = h.run(h.historyUnaided("history", "--copy", "--limit=0", "--verbose", "-o", "json")).wantOutput("web:3").Stdout
	places["the page"] = h.addonctl("history", "--limit=0", "-o", "html").wantOutput("web:3").Stdout
	places["the Events"] = fmt.Sprint(h.in("").list("Event", ""))
	h.wantUnseen("web:3", secrets, places)
}

// The chart generates a CA and a password at its install, and looks them up from then on.
func TestAChartThatLooksUpItsCAAndPasswordHasReadableChanges(t *testing.T) {
	h := shared(t)
	chart := chartOf(`
{{- $ca := genCA "ca" 30 }}{{ $password := randAlphaNum 16 }}
{{- with lookup "v1" "Secret" .Release.Namespace "ca" }}
{{- $ca = buildCustomCert (index .data "ca.crt") (index .data "ca.key") }}{{ $password = b64dec .data.password }}
{{- else }}{{ if .Release.IsUpgrade }}{{ fail "the CA is lost" }}{{ end }}{{ end }}
{{- $server := genSignedCert "server" nil nil 30 $ca }}
{apiVersion: v1, kind: Secret, metadata: {name: ca},
  data: {ca.crt: {{ b64enc $ca.Cert }}, ca.key: {{ b64enc $ca.Key }}, tls.key: {{ b64enc $server.Key }}, password: {{ b64enc $password }} }}`,
		chartConfigMap("web", `mode: {{ .Values.mode }}, url: "db://{{ $password }}@{{ .Values.mode }}"`), workload{image: "{{ .Values.image }}"}.yaml())
	a := h.install(chart, withValues("{image: 'web:1', mode: encapsulated}"))
	password, err := base64.StdEncoding.DecodeString(h.object("Secret", "ca").field(".data.password"))
	h.check(err)
	a.upgrade(withValues("{image: 'web:2', mode: directly-routed}"))
	diff := h.diff(h.addonYAML(a.name, a.get().Spec.Chart, withValues("{image: 'web:3', mode: masqueraded}")))
	h.wantUnseen("web:2", []string{string(password)}, map[string]string{
		"the history": h.addonctl("history", a.name).wantOutput("web:1 → web:2", "encapsulated → directly-routed").Stdout,
		"the diff":    diff.wantOutput("web:2 → web:3", "directly-routed → masqueraded").Stdout,
	})
}

func TestAnAddonThatIsMaskedWholeSaysWhy(t *testing.T) {
	h := shared(t)
	h.valuesIn("Secret", "values", "values.yaml", "licence: valid-0815")
	chart := webChart().With(chartFiles{"templates/check.yaml": `{{ if not (hasPrefix "valid-" (toString .Values.licence)) }}{{ fail "no licence" }}{{ end }}`})
	from := withSpec("valuesFrom: [{kind: Secret, name: values}]")
	a := h.install(chart, from)
	a.upgrade(withValues("colour: blue"))
	const why = "Every string is masked, because"
	h.diff(h.addonYAML(a.name, a.get().Spec.Chart, from)).wantOutput("masked:", why)
	for _, command := range []string{"history", "get manifest", "diff --revisions=1,2"} {
		h.addonctl(append(strings.Fields(command), a.name)...).wantOutput("masked:", why)
	}
}

func TestNamesThatAreMadeFromASecretAreNotPrinted(t *testing.T) {
	h := shared(t)
	const name, token = "S3CR3T_NAME", "t0k3n-as-key"
	setValues := func(role string) {
		h.valuesIn("Secret", "values", "values.yaml", fmt.Sprintf("{variable: %s, tokens: {%s: %s}}", name, token, role))
	}
	setValues("reader")
	chart := chartOf(workload{container: `env: [{name: {{ .Values.variable }}, value: a}]`}.yaml(),
		chartConfigMap("tokens", ` {{ range $token, $role := .Values.tokens }}{{ $token }}: {{ $role }}, {{ end }} `))
	a := h.install(chart, withSpec("valuesFrom: [{kind: Secret, name: values}]"))
	setValues("writer")
	a.waitRevision(2)
	a.waitChange(store.Applied, ".data")
	h.wantUnseen(" in Secret", []string{name, token}, map[string]string{
		"blame":        h.addonctl("blame", a.name, "--verbose").wantOutput(".image", ".env").Stdout,
		"get values":   h.addonctl("get", "values", a.name).wantOutput("variable: masked:", "tokens:").Stdout,
		"get manifest": h.addonctl("get", "manifest", a.name).wantOutput("image: web:1").Stdout,
	})
}

func TestAGeneratedPasswordThatIsAdoptedIsNotPrinted(t *testing.T) {
	h := shared(t)
	const password = "made-by-the-former-installer"
	h.create("installer", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: password="+password+"}}")
	h.create("installer", chartConfigMap("web", "colour: red, derived: "+password))
	route := secretRoute{password: generatedPassword, stored: `print "password=" $password`, derived: true}
	a := h.install(route.chart("toString"), withSpec("adopt: true"), withValues("image: web:1"))
	h.object("ConfigMap", "web").wantField(".data.derived", password)
	h.wantUnseen("Adopted", []string{password}, map[string]string{
		"revision 0": h.addonctl("get", "manifest", a.name, "--revision=0").wantOutput("derived: masked:").Stdout,
		"revision 1": h.addonctl("get", "manifest", a.name).wantOutput("derived: masked:", "image: web:1").Stdout,
	})
}
