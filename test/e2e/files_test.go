package e2e

import (
	"encoding/base64"
	"fmt"
	"testing"
)

func (h *harness) rolloutOf(files string, args ...string) commandResult {
	h.t.Helper()
	return h.pipe(files, h.command("addonctl", append([]string{"rollout", "-f", "-", "--timeout=" + patience.String()}, args...)...))
}

func (h *harness) wantSecretKey(secret, key, want string) {
	h.t.Helper()
	h.object("Secret", secret).wantField(".data."+key, base64.StdEncoding.EncodeToString([]byte(want)))
}

func TestRolloutDeletesOnlyTheKeysThatItWrote(t *testing.T) {
	h := shared(t)
	h.valuesIn("Secret", "creds", "theirs", "colour: green")
	addon := h.addonYAML(h.name, h.publish(h.name, namedChart()),
		withSpec("valuesFrom: [{kind: Secret, name: creds, key: theirs}, {kind: Secret, name: creds, key: ours, optional: true}]"))
	files := func(data string) string {
		return addon + "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: creds}, stringData: {" + data + "}}"
	}

	h.rolloutOf(files("ours: 'colour: red', other: x")).wantCode(0)
	h.wantSecretKey("creds", "theirs", "colour: green")
	h.object("ConfigMap", h.name).wantField(".data.colour", "red")
	h.diff(files("ours: 'colour: red', other: x")).wantCode(0)

	h.rolloutOf(files("other: x")).wantCode(0)
	h.wantSecretKey("creds", "theirs", "colour: green")
	h.object("ConfigMap", h.name).wantField(".data.colour", "green")
}

func TestRolloutWritesNoSecretThatIsEncryptedOrMeantForAnotherNamespace(t *testing.T) {
	h := shared(t)
	other := h.in(h.name + "-other")
	chart := h.publish(h.name, namedChart())
	from := withSpec("valuesFrom: [{kind: Secret, name: " + h.name + ", key: password, targetPath: colour}]")
	secret := func(password, rest string) string {
		return fmt.Sprintf("\n---\n{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {password: %q}%s}\n---\n", h.name, password, rest)
	}
	a, b := h.addonYAML(h.name, chart, from), other.addonYAML(h.name+"-other", chart, from)

	h.rolloutOf(a + secret("password-a", "")).wantCode(0)
	h.rolloutOf(b + secret("password-b", "")).wantCode(0)
	h.wantSecretKey(h.name, "password", "password-a")

	h.rolloutOf(a+secret("ENC[AES256_GCM,data:eA==,type:str]", ", sops: {version: 3.9.0}"), "--no-review").wantCode(2).wantOutput("SOPS")
	h.rolloutOf(a + secret("password-a", "") + b + secret("password-b", "")).wantCode(2)
	h.rolloutOf(secret("whose", "")).wantCode(2).wantOutput("namespaces")
	h.wantSecretKey(h.name, "password", "password-a")
	other.wantSecretKey(h.name, "password", "password-b")
}

func TestAGeneratedConfigMapReachesItsAddon(t *testing.T) {
	h := shared(t)
	addon := h.addonYAML(h.name, h.publish(h.name, namedChart()), withSpec("valuesFrom: [{kind: ConfigMap, name: generated}]"))
	h.valuesIn("ConfigMap", "generated", "values.yaml", "colour: stale")
	for _, colour := range []string{"red", "green"} {
		folder := h.writeFiles(map[string]string{
			"kustomization.yaml": "resources: [addon.yaml]\nconfigMapGenerator: [{name: generated, files: [values.yaml]}]",
			"addon.yaml":         addon, "values.yaml": "colour: " + colour,
		})
		h.addonctl("diff", "-k", folder).wantCode(1)
		h.addonctl("rollout", "-k", folder, "--timeout="+patience.String()).wantCode(0)
		h.object("ConfigMap", h.name).wantField(".data.colour", colour)
		h.addonctl("diff", "-k", folder).wantCode(0)
	}
}

func TestLintVerifiesASignatureWhoseKeyIsInTheFiles(t *testing.T) {
	h := shared(t)
	h.program("addon-trust")
	s := signer{h, t.TempDir()}
	s.cosign("generate-key-pair", "--output-key-prefix", "ours")
	chart := h.publish(h.name, namedChart())
	w := h.offline(map[string]string{
		"old.yaml":   h.addonYAML("web", chart),
		"addon.yaml": h.addonYAML("web", chart, withSpec("chart: {verify: {provider: cosign, secretRef: {name: keys}}}")),
		"keys.yaml":  fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {team.pub: %q}}", s.read("ours.pub")),
	})

	w.addonctl("lint", "-f", "addon.yaml", "-f", "keys.yaml").wantCode(1).wantOutput("error", "signature")
	w.addonctl("diff", "-f", "addon.yaml", "-f", "keys.yaml", "--against", "old.yaml", "--fail-on=stall").wantCode(1).wantOutput("SignatureMissing")
	w.addonctl("lint", "-f", "addon.yaml").wantCode(0).wantOutput("warning", "not verified")
	s.sign("ours", chart, chart)
	w.addonctl("lint", "-f", "addon.yaml", "-f", "keys.yaml").wantCode(0).wantOutput("nothing wrong")
	w.wantNoConnection()
}
