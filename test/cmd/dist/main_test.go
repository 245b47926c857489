package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/release"
)

func TestAReleaseMatchesItsChecksumsAndKnowsItsImage(t *testing.T) {
	dir := t.TempDir()
	o := options{platforms: runtime.GOOS + "/" + runtime.GOARCH, output: dir, license: "../../../LICENSE", build: released}
	if err := run(t.Context(), o, io.Discard); err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	archive := fmt.Sprintf("addonctl_v1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	var sums strings.Builder
	for _, name := range []string{archive, "ballast-1.2.3.tgz", "install.yaml"} {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(read(name))), name)
	}
	if got := read("SHA256SUMS"); got != sums.String() {
		t.Errorf("SHA256SUMS holds %q, want %q", got, &sums)
	}
	if manifest := read("install.yaml"); !strings.Contains(manifest, "image: "+released.Image+"\n") {
		t.Errorf("the manifest lacks the image: %.500s", manifest)
	}
	if output, err := exec.CommandContext(t.Context(), "tar", "-xzf", filepath.Join(dir, archive), "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("tar: %v: %s", err, output)
	}
	for args, want := range map[string]string{
		"install -o yaml": "image: " + released.Image,
		"install -o yaml --image localhost/ballast": "image: localhost/ballast:v1.2.3",
		"images --kube-version 1.34":                released.Image,
	} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "addonctl"), strings.Fields(args)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), want+"\n") {
			t.Errorf("addonctl %s does not print %q: %v: %.500s", args, want, err, output)
		}
	}
}

func TestWindowsGetsAZipWithAnExe(t *testing.T) {
	binary := release.Binary{Platform: release.Platform{OS: "windows", Arch: "amd64"}, Version: "v1", Data: []byte("program")}
	name, archive, err := pack(binary, release.Binary{Data: []byte("helper")}, []byte("license"))
	if err != nil || name != "addonctl_v1_windows_amd64.zip" {
		t.Fatalf("%s: %v", name, err)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"addonctl.exe": "program", "addon-trust.exe": "helper", "LICENSE": "license"} {
		if got, err := fs.ReadFile(files, path); string(got) != want {
			t.Errorf("%s holds %q (%v)", path, got, err)
		}
	}
}
