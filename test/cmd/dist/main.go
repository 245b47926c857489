// Command dist builds addonctl for each platform, and writes the archives with their checksums.
package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ballast.sh/ballast/test/internal/release"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"

type options struct {
	platforms, version, output, license string
}

func main() {
	var o options
	flag.StringVar(&o.platforms, "platforms", "", "default: "+allPlatforms)
	flag.StringVar(&o.version, "version", "", "addonctl's version (default: the one that Go records)")
	flag.StringVar(&o.output, "output", "dist", "the folder to write to")
	flag.StringVar(&o.license, "license", "LICENSE", "the license file that goes into each archive")
	flag.Parse()
	if o.platforms == "" {
		o.platforms = allPlatforms
	}
	if err := run(context.Background(), o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	platforms, err := release.ParsePlatforms(o.platforms)
	if err != nil {
		return err
	}
	license, err := os.ReadFile(o.license)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.output, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		fmt.Fprintf(out, "Building addonctl for %s. The first build for a platform takes minutes.\n", platform)
		binary, err := release.Build(ctx, "addonctl", platform, o.version)
		if err != nil {
			return err
		}
		name, archive, err := pack(binary, license)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(o.output, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	fmt.Fprintf(out, "Wrote to %s:\n%s", o.output, &sums)
	return os.WriteFile(filepath.Join(o.output, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// pack makes the kind of archive that the platform opens with its own tools.
func pack(binary release.Binary, license []byte) (name string, archive []byte, err error) {
	program, suffix, write := "addonctl", ".tar.gz", writeTarGzip
	if binary.Platform.OS == "windows" {
		program, suffix, write = "addonctl.exe", ".zip", writeZip
	}
	var packed bytes.Buffer
	err = write(&packed, []release.File{
		{Name: program, Mode: 0o755, Data: binary.Data},
		{Name: "LICENSE", Mode: 0o644, Data: license},
	})
	return fmt.Sprintf("addonctl_%s_%s_%s%s", binary.Version, binary.Platform.OS, binary.Platform.Arch, suffix), packed.Bytes(), err
}

func writeTarGzip(w io.Writer, files []release.File) error {
	compressed := gzip.NewWriter(w)
	if err := release.WriteTar(compressed, files); err != nil {
		return err
	}
	return compressed.Close()
}

func writeZip(w io.Writer, files []release.File) error {
	archive := zip.NewWriter(w)
	for _, file := range files {
		header := &zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: release.Epoch}
		header.SetMode(fs.FileMode(file.Mode))
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(file.Data); err != nil {
			return err
		}
	}
	return archive.Close()
}
