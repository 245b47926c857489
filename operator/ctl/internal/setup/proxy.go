package setup

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// withPassword matches a proxy's address that starts with USER:PASSWORD@. A proxy needs no scheme.
var withPassword = regexp.MustCompile(`^(\w+://)?[^:/]*:[^/].*@`)

// RefuseProxyPassword fails if the settings hold a proxy's password. They are stored in a ConfigMap and in the operator's Deployment,
// which the role view can read.
func (s Settings) RefuseProxyPassword() error {
	var values struct {
		Proxy struct{ HTTP, HTTPS string }
		Env   []corev1.EnvVar
	}
	_ = json.Unmarshal(s, &values) // The chart's schema refuses a setting of the wrong type, with a better message.
	refusal := func(setting, variable string) error {
		return fmt.Errorf("the setting %s holds a proxy's password, which anyone with the role view can read. Put the proxy's address in a "+
			"Secret in the operator's namespace, and set env=[{name: %s, valueFrom: {secretKeyRef: {name: SECRET, key: KEY}}}] in its place",
			setting, variable)
	}
	switch {
	case withPassword.MatchString(values.Proxy.HTTP):
		return refusal("proxy.http", "HTTP_PROXY")
	case withPassword.MatchString(values.Proxy.HTTPS):
		return refusal("proxy.https", "HTTPS_PROXY")
	}
	for _, variable := range values.Env {
		// The kubelet expands $(NAME), which can bring the password from a Secret.
		literal := withPassword.MatchString(variable.Value) && !strings.Contains(variable.Value, "$(")
		if literal && strings.HasSuffix(strings.ToUpper(variable.Name), "_PROXY") {
			return refusal("env", variable.Name)
		}
	}
	return nil
}
