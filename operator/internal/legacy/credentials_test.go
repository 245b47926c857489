package legacy

import (
	"strings"
	"testing"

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
