package legacy

import (
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

func TestCredentialsStayOutOfAnAddonWhoseSecretWasWrittenFirst(t *testing.T) {
	const found = `values: {cloud: azure, nodeGroups: [{name: found, min: 1, max: 3}], extraEnv: [{name: ARM_CLIENT_SECRET, value: inline}]}`
	legacy := installedAddon(t, "type: cluster-auto-scaler-azure"+params("minNumWorkers", "1", "maxNumWorkers", "3"))
	var held []byte
	for range 2 {
		c := running(t, found)
		c.in.Config = azureConfig()
		c.in.Held = held
		c.pass(t, legacy)
		if addon := string(field.JSON(c.addon)); strings.Contains(addon, "inline") {
			t.Errorf("the Addon has the credential: %s", addon)
		}
		held = c.last.Secret
	}
}

func TestAParamThatIsNamedLikeACredentialStaysOutOfTheAddon(t *testing.T) {
	const grafana = "{spec: {chart: {name: grafana}}, params: {login: {path: PATH, required: true}}}"
	legacy := addonOf(t, "type: grafana"+params("login", "hunter2"))
	c := &cluster{types: Types{"grafana": strings.Replace(grafana, "PATH", "admin.word", 1)}}
	c.pass(t, legacy)
	// This is the Addon as an earlier release made it, with the password inline.
	c.addon = new(unmarshal[v1.Addon](t, strings.ReplaceAll(string(field.JSON(c.addon)), "word", "password")))

	c.types["grafana"] = strings.Replace(grafana, "PATH", "admin.password", 1)
	for _, legacy := range []Addon{legacy, addonOf(t, "type: grafana")} {
		c.pass(t, legacy)
		if addon := string(field.JSON(c.addon)); strings.Contains(addon, "hunter2") {
			t.Errorf("the Addon has the password: %s", addon)
		}
		if want := `{"admin":{"password":"hunter2"}}`; string(c.in.Held) != want {
			t.Errorf("the Secret holds %s, want %s", c.in.Held, want)
		}
	}
}
