package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/version"
)

// image is the chart's image setting.
type image struct{ Repository, Tag, Digest string }

var imageReference = regexp.MustCompile(
	`^((?:(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::[0-9]+)?/)?[a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$`)

// splitImage reads REPOSITORY[:TAG][@DIGEST], and returns an empty image for any other text.
func splitImage(reference string) image {
	match := imageReference.FindStringSubmatch(reference)
	if match == nil {
		return image{}
	}
	return image{Repository: match[1], Tag: match[2], Digest: match[3]}
}

// ParseImage reads REPOSITORY[:TAG][@DIGEST] into settings that replace all three.
func ParseImage(reference string) (Settings, error) {
	parsed := splitImage(reference)
	if parsed.Repository == "" {
		return nil, errors.New("write REPOSITORY[:TAG][@sha256:HEX], such as registry.example.com/ballast")
	}
	return parsed.settings(), nil
}

// settings has a null for each empty part, which forgets the last install's.
func (i image) settings() Settings {
	parts := field.Tree{"repository": i.Repository, "tag": nil, "digest": nil}
	if i.Tag != "" {
		parts["tag"] = i.Tag
	}
	if i.Digest != "" {
		parts["digest"] = i.Digest
	}
	return field.JSON(field.Tree{"image": parts})
}

func (i image) pinned() bool { return i.Tag != "" || i.Digest != "" }

func (s Settings) image() (image, error) {
	var values struct{ Image image }
	if err := json.Unmarshal(s, &values); err != nil {
		return image{}, exit.Usage.Errorf("image.repository, image.tag and image.digest must be strings: use --image, or quote the value")
	}
	return values.Image, nil
}

// withDefaultImage fills in what the user left open from this addonctl's release, as a released chart does for Helm.
// The result is never stored, so that a newer addonctl moves the image on.
func (s Settings) withDefaultImage(releasedImage string) (Settings, error) {
	chosen, err := s.image()
	if err != nil {
		return nil, err
	}
	released := splitImage(releasedImage)
	chosen.Repository = cmp.Or(chosen.Repository, released.Repository)
	switch {
	case chosen.Repository == "":
		return nil, exit.Usage.Errorf("%s", noImage)
	case chosen.pinned():
	case chosen.Repository == released.Repository:
		chosen = released
	default:
		// A mirror may hold a rebuilt image, which has another digest.
		chosen.Tag = version.String()
	}
	return s.With(chosen.settings())
}

const noImage = `this addonctl was built from source, so it knows no image: give --image. To build one, in a clone of the source:
For kind:
  make image && kind load image-archive dist/ballast-image.tar
  addonctl install --image localhost/ballast
For any cluster:
  make image IMAGE=registry.example.com/ballast
  addonctl install --image registry.example.com/ballast`
