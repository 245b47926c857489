package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/tools"
)

// This links the three programs again, for this machine alone. The tests of test/cmd/dist and test/cmd/image are the short version.
func TestSoakAPublishedReleaseIsSignedAndInstallsInEachWay(t *testing.T) {
	if !soaking {
		t.Skip("make soak runs this")
	}
	h := isolated(t)
	address := h.startRegistry("secret")
	dir := h.writeFiles(chartFiles{"config.json": fmt.Sprintf(`{"auths": {%q: {"auth": "bWU6c2VjcmV0"}}}`, address)}) // me:secret
	// No request can leave the machine through this proxy.
	env := []string{"DOCKER_CONFIG=" + dir, "HELM_CONFIG_HOME=" + dir, "COSIGN_PASSWORD=", "HTTPS_PROXY=" + h.repo.URL}
	run := func(program string, args ...string) commandResult {
		t.Helper()
		cmd := h.command(program, args...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, env...)
		return h.run(cmd)
	}
	run("cosign", "generate-key-pair").wantCode(0)
	run("cosign", "generate-key-pair", "--output-key-prefix=other").wantCode(0)
	h.program("helm")

	root, err := tools.Root()
	h.check(err)
	repository := address + "/team/ballast"
	release := exec.CommandContext(h.ctx, "make", "-C", root, "release", "VERSION=v1.2.3", "IMAGE="+repository, "DIST="+dir,
		"PLATFORMS=linux/"+runtime.GOARCH, "HELM_FLAGS=--plain-http",
		"COSIGN_FLAGS=--use-signing-config=false --tlog-upload=false --key="+filepath.Join(dir, "cosign.key"))
	release.Env = append(os.Environ(), env...)
	h.run(release).wantCode(0)
	noted, err := os.ReadFile(filepath.Join(dir, "image.txt"))
	h.check(err)
	image := strings.TrimSpace(string(noted))

	for key, code := range map[string]int{"--key=cosign.pub": 0, "--key=other.pub": 1} {
		run("cosign", "verify", key, "--insecure-ignore-tlog", repository+":v1.2.3").wantCode(code)
		run("cosign", "verify", key, "--insecure-ignore-tlog", repository+"/charts/ballast:1.2.3").wantCode(code)
		run("cosign", "verify-blob", key, "--insecure-ignore-tlog", "--bundle=SHA256SUMS.sigstore.json", "SHA256SUMS").wantCode(code)
	}

	h.run(exec.CommandContext(h.ctx, "tar", "-C", dir, "-xzf", filepath.Join(dir, "addonctl_v1.2.3_linux_"+runtime.GOARCH+".tar.gz"))).wantCode(0)
	addonctl := filepath.Join(dir, "addonctl")
	h = h.in("ballast-system")
	operator := h.object("Deployment", "ballast")
	for _, install := range [][]string{
		{"kubectl", "apply", "-f", "install.yaml"},
		{addonctl, "install"},
		{"helm", "install", "ballast", "oci://" + repository + "/charts/ballast", "--version=1.2.3", "--plain-http"},
	} {
		run(install[0], install[1:]...).wantCode(0)
		operator.waitField(".status.availableReplicas", "1")
		operator.wantField(firstContainer+".image", image)
		run(addonctl, "uninstall").wantCode(0).wantOutput("Removed the operator")
		h.object("ConfigMap", "ballast-install").wantField(`.data.values\.yaml`, "{}\n")
		h.object("ConfigMap", "ballast-install").delete()
	}
}
