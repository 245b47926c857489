package setup

import (
	"encoding/json"
	"errors"
	"regexp"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/version"
)

// image is the chart's image setting. A nil field prints as null, which forgets the last install's.
type image struct {
	Repository string  `json:"repository"`
	Tag        *string `json:"tag"`
	Digest     *string `json:"digest"`
}

type imageSetting struct {
	Image image `json:"image"`
}

var imageReference = regexp.MustCompile(
	`^((?:(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::[0-9]+)?/)?[a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$`)

// ParseImage reads REPOSITORY[:TAG][@DIGEST] into settings that replace all three.
func ParseImage(reference string) (Settings, error) {
	match := imageReference.FindStringSubmatch(reference)
	if match == nil {
		return nil, errors.New("write REPOSITORY[:TAG][@sha256:HEX], such as registry.example.com/ballast")
	}
	optional := func(part string) *string {
		if part == "" {
			return nil
		}
		return &part
	}
	return json.Marshal(imageSetting{image{match[1], optional(match[2]), optional(match[3])}})
}

func (i image) pinned() bool {
	return i.Tag != nil && *i.Tag != "" || i.Digest != nil && *i.Digest != ""
}

func (s Settings) image() (image, error) {
	var setting imageSetting
	if err := json.Unmarshal(s, &setting); err != nil {
		return image{}, exit.Usage.Errorf("image.repository, image.tag and image.digest must be strings: use --image, or quote the value")
	}
	return setting.Image, nil
}

// withDefaultTag is for rendering only. The tag is never stored, so that a newer addonctl moves it on.
func (s Settings) withDefaultTag() (Settings, error) {
	chosen, err := s.image()
	switch {
	case err != nil:
		return nil, err
	case chosen.Repository == "":
		return nil, exit.Usage.Errorf("%s", noImage)
	case chosen.pinned():
		return s, nil
	}
	tag, err := json.Marshal(imageSetting{image{Repository: chosen.Repository, Tag: new(version.String())}})
	if err != nil {
		return nil, err
	}
	return s.With(tag)
}

const noImage = `no image is set, and Ballast has no public one. Build it in a clone of the source.
For kind:
  make image && kind load image-archive dist/ballast-image.tar
  addonctl install --image localhost/ballast
For any cluster:
  make image IMAGE=registry.example.com/ballast
  addonctl install --image registry.example.com/ballast`
