package ctl

import (
	"os"
	"strings"
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func TestInstallPutsNoProxyPasswordIntoItsManifests(t *testing.T) {
	t.Setenv("KUBECONFIG", os.DevNull)
	for setting, want := range map[string]exit.Code{
		"proxy.https=http://me:hunter2@proxy:3128":                      exit.Usage,
		"proxy.http=me:hunter2@proxy":                                   exit.Usage,
		"env=[{name: https_proxy, value: 'http://me:hunter2@proxy'}]":   exit.Usage,
		"env=[{name: HTTPS_PROXY, value: 'http://me:$(SECRET)@proxy'}]": exit.Yes,
		"proxy.https=http://me@proxy:3128":                              exit.Yes,
		"proxy.https=http://[fd00::1]:3128":                             exit.Yes,
	} {
		var printed strings.Builder
		code := run(t.Context(), []string{"install", "--image=ballast:v1", "-o=yaml", "--set", setting}, &printed, &printed)
		if code != want || strings.Contains(printed.String(), "hunter2") {
			t.Errorf("%s: exit %d, want %d and no password in:\n%.500s", setting, code, want, &printed)
		}
	}
}
