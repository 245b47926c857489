// Command image builds the operator's image with no container engine and no base image,
// and writes it as a tarball or pushes it to a registry.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/release"
)

// localName starts with localhost so that a node which lacks the image never asks a public registry for it.
const localName = "localhost/ballast"

// referenceFile says what was pushed, as REPOSITORY:TAG@DIGEST. The rest of a release is made from it.
const referenceFile = "image.txt"

type options struct {
	push, platforms, output string
	build                   release.Options
}

func main() {
	var o options
	flag.StringVar(&o.push, "push", "", "push to this REGISTRY/REPOSITORY[:TAG], instead of writing a tarball")
	flag.StringVar(&o.platforms, "platforms", "", "default: linux/amd64,linux/arm64 when pushing, else Linux on this machine's architecture")
	flag.StringVar(&o.build.Version, "version", "", "the operator's version, and the default tag (default: the one that Go records)")
	flag.StringVar(&o.output, "output", "dist", "the folder for the tarball, or for "+referenceFile+" after a push")
	flag.Parse()
	process.Main("image", func(ctx context.Context) error { return run(ctx, o, os.Stdout) })
}

func run(ctx context.Context, o options, out io.Writer) error {
	platforms, err := o.check()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.output, 0o755); err != nil {
		return err
	}
	var images []v1.Image
	for _, platform := range platforms {
		fmt.Fprintf(out, "Building the operator for %s. The first build for a platform takes minutes.\n", platform)
		operator, err := release.Build(ctx, "addon-operator", platform, o.build)
		if err != nil {
			return err
		}
		trust, err := release.Build(ctx, "addon-trust", platform, o.build)
		if err != nil {
			return err
		}
		image, err := assemble(operator, trust)
		if err != nil {
			return err
		}
		images, o.build.Version = append(images, image), operator.Version
	}
	if o.push != "" {
		return push(ctx, o, images, out)
	}
	return save(o, images[0], out)
}

// check finds what is wrong with the options before minutes go into a build.
func (o options) check() ([]release.Platform, error) {
	usual := "linux/" + runtime.GOARCH
	if o.push != "" {
		usual = "linux/amd64,linux/arm64"
	}
	platforms, err := release.ParsePlatforms(cmp.Or(o.platforms, usual))
	if err != nil {
		return nil, err
	}
	for _, platform := range platforms {
		if platform.OS != "linux" {
			return nil, fmt.Errorf("the operator runs on Linux, not on %s", platform)
		}
	}
	if o.push == "" && len(platforms) > 1 {
		return nil, errors.New("a tarball holds one platform: name one, or push to a registry")
	}
	_, err = o.tag()
	return platforms, err
}

func (o options) tag() (name.Tag, error) {
	reference := cmp.Or(o.push, localName)
	if !strings.Contains(reference[strings.LastIndex(reference, "/")+1:], ":") {
		reference += ":" + strings.ReplaceAll(cmp.Or(o.build.Version, "dev"), "+", "-")
	}
	tag, err := name.NewTag(reference, name.WithDefaultRegistry(""))
	if err == nil && o.push != "" && tag.RegistryStr() == "" {
		err = fmt.Errorf("%q names no registry: give REGISTRY/REPOSITORY, such as registry.example.com/ballast", o.push)
	}
	return tag, err
}

func save(o options, image v1.Image, out io.Writer) error {
	tag, err := o.tag()
	if err != nil {
		return err
	}
	path := filepath.Join(o.output, "ballast-image.tar")
	if err := tarball.WriteToFile(path, tag, image); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote %s to %s. Next, on kind:\n  kind load image-archive %[2]s\n  addonctl install --image %s\n", tag, path, localName)
	return nil
}

func push(ctx context.Context, o options, images []v1.Image, out io.Writer) error {
	tag, err := o.tag()
	if err != nil {
		return err
	}
	list, err := index(images)
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, list, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s, with the credentials of `docker login` if there are any: %w", tag, err)
	}
	digest, err := list.Digest()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Pushed %s@%s. Next:\n  addonctl install --image %s\n", tag, digest, o.push)
	return os.WriteFile(filepath.Join(o.output, referenceFile), fmt.Appendf(nil, "%s@%s\n", tag, digest), 0o644)
}
