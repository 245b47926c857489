//go:build linux

package main

import (
	"archive/tar"
	"crypto/x509"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"ballast.sh/ballast/test/internal/release"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unpack(t *testing.T, image v1.Image) string {
	t.Helper()
	root := t.TempDir()
	check(t, os.Chmod(root, 0o755))
	for files := tar.NewReader(mutate.Extract(image)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		check(t, err)
		path := filepath.Join(root, filepath.Clean("/"+header.Name))
		if header.Typeflag == tar.TypeDir {
			check(t, os.Mkdir(path, header.FileInfo().Mode()))
			continue
		}
		data, err := io.ReadAll(files)
		check(t, err)
		check(t, os.WriteFile(path, data, header.FileInfo().Mode()))
	}
}

// inImage prepares the entry point. Where the test is root, that runs as the image's user and sees only the image's files.
func inImage(t *testing.T, root string, config v1.Config, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(root, config.Entrypoint[0]), args...)
	cmd.Env = []string{}
	if os.Geteuid() == 0 {
		var as syscall.Credential
		_, err := fmt.Sscanf(config.User, "%d:%d", &as.Uid, &as.Gid)
		check(t, err)
		cmd.Path, cmd.Dir, cmd.SysProcAttr = config.Entrypoint[0], "/", &syscall.SysProcAttr{Chroot: root, Credential: &as}
	}
	return cmd
}

func TestTheTarballsEntryPointRuns(t *testing.T) {
	o := options{build: release.Options{Version: "v1.2.3", KeepPaths: true}, output: filepath.Join(t.TempDir(), "new")}
	check(t, run(t.Context(), o, io.Discard))
	tag, err := name.NewTag("localhost/ballast:v1.2.3", name.WithDefaultRegistry(""))
	check(t, err)
	image, err := tarball.ImageFromPath(filepath.Join(o.output, "ballast-image.tar"), &tag)
	check(t, err)
	config, err := image.ConfigFile()
	check(t, err)
	root := unpack(t, image)

	program, err := elf.Open(filepath.Join(root, config.Config.Entrypoint[0]))
	check(t, err)
	defer program.Close()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the operator needs a dynamic linker")
	}
	if output, err := inImage(t, root, config.Config, "--version").CombinedOutput(); err != nil || !strings.Contains(string(output), "v1.2.3") {
		t.Errorf("--version: %v: %s", err, output)
	}
	if output, _ := inImage(t, root, config.Config, "own-data-dir").CombinedOutput(); !strings.Contains(string(output), "DIR UID:GID") {
		t.Errorf("the init container's subcommand: %s", output)
	}
	helper := v1.Config{Entrypoint: []string{trustPath}, User: config.Config.User}
	if output, _ := inImage(t, root, helper).CombinedOutput(); !strings.Contains(string(output), "verify signatures") {
		t.Errorf("addon-trust: %s", output)
	}
	// This is the first place where Go looks.
	pem, err := os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	check(t, err)
	if !x509.NewCertPool().AppendCertsFromPEM(pem) || strings.Count(string(pem), "BEGIN CERTIFICATE") < 50 {
		t.Error("the image lacks the CA roots")
	}
}

func TestAPushServesEachArchitectureItsOwnImage(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	o := options{push: server.Listener.Addr().String() + "/ballast", output: t.TempDir(), build: release.Options{Version: "v1.2.3"}}
	platforms, err := o.check()
	check(t, err)
	var images []v1.Image
	for _, platform := range platforms {
		image, err := assemble(release.Binary{Platform: platform, Data: []byte(platform.Arch)}, release.Binary{})
		check(t, err)
		images = append(images, image)
	}
	check(t, push(t.Context(), o, images, io.Discard))

	reference, err := name.ParseReference(o.push + ":v1.2.3")
	check(t, err)
	served, err := remote.Head(reference)
	check(t, err)
	if noted, err := os.ReadFile(filepath.Join(o.output, referenceFile)); string(noted) != fmt.Sprintf("%s@%s\n", reference, served.Digest) {
		t.Errorf("%s holds %q (%v), and the registry serves %s", referenceFile, noted, err, served.Digest)
	}
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		check(t, err)
		check(t, validate.Image(image))
		if got, err := os.ReadFile(filepath.Join(unpack(t, image), entrypoint)); string(got) != arch {
			t.Errorf("%s got the program %q (%v)", arch, got, err)
		}
	}
}

func TestMistakesAreFoundBeforeBuilding(t *testing.T) {
	for want, o := range map[string]options{
		"names no registry": {push: "team/ballast"},
		"one platform":      {platforms: "linux/amd64,linux/arm64"},
		"runs on Linux":     {platforms: "darwin/arm64"},
		"not OS/ARCH":       {platforms: "arm64"},
	} {
		if _, err := o.check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
}

func TestTheDockerfileDescribesTheSameImage(t *testing.T) {
	dockerfile, err := os.ReadFile("../../../Dockerfile")
	check(t, err)
	_, last, _ := strings.Cut(string(dockerfile), "FROM scratch\n")
	want := fmt.Sprintf("COPY --from=build %[1]s %[1]s\nCOPY --from=build /out%[2]s /out%[4]s /\nUSER %[3]s\nENTRYPOINT [%[2]q]\n", rootsPath, entrypoint, user, trustPath)
	if diff := cmp.Diff(want, last); diff != "" {
		t.Error(diff)
	}
}
