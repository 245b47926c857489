package addons_test

import "testing"

func TestTemplatesSeeTheReleaseAndTheCluster(t *testing.T) {
	in := printing(`{{ with .Release }}{{ .Name }} {{ .Namespace }} {{ .Revision }} {{ .IsInstall }} {{ .IsUpgrade }} {{ .Service }}{{ end }}` +
		` {{ with .Capabilities }}{{ .KubeVersion }} {{ .KubeVersion.Minor }}` +
		` {{ .APIVersions.Has "apps/v1" }} {{ .APIVersions.Has "apps/v1/Deployment" }} {{ .APIVersions.Has "batch/v1" }}{{ end }}`).input(t)
	expect(t, printed(t, in), "rel ns 1 true false Helm v1.34.3-eks-1 34 true true false")
	in.Revision, in.Upgrade = 7, true
	expect(t, printed(t, in), "rel ns 7 false true Helm v1.34.3-eks-1 34 true true false")
}
