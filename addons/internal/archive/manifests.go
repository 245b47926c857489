package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"ballast.sh/ballast/addons/internal/limit"
)

// OfManifests wraps plain manifests in an Archive. They are not parsed until they are rendered.
func OfManifests(name, version string, data []byte) (Archive, error) {
	return Archive{Name: name, Version: version, Digest: Digest(data), Data: data, Manifests: true}, limit.Archive.Check(int64(len(data)))
}

// IsManifest goes by the extensions that kubectl reads, and leaves out what is hidden, such as .github and the ._ files of macOS.
func IsManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) && !strings.Contains("/"+path.Clean(name), "/.")
}

// ManifestFiles returns the manifests in a .tar.gz or a .zip, by name. Any other data is one file.
func ManifestFiles(data []byte) ([]File, error) {
	var u unpacker
	var err error
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		err = u.untar(data)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		err = u.unzip(data)
	default:
		return []File{{"the manifests", data}}, nil
	}
	if err == nil && u.files == nil {
		err = errors.New("it has no .yaml, .yml or .json file")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the archive of manifests: %w", err)
	}
	slices.SortStableFunc(u.files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return u.files, nil
}

type unpacker struct {
	files []File
	size  int64
}

func (u *unpacker) add(name string, content io.Reader) error {
	data, err := limit.Rendered.ReadAll(content)
	if err != nil {
		return err
	}
	u.files = append(u.files, File{path.Clean(name), data})
	u.size += int64(len(data))
	return limit.Rendered.Check(u.size)
}

func (u *unpacker) untar(data []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg && IsManifest(header.Name) {
			err = u.add(header.Name, files)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) unzip(data []byte) error {
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, file := range files.File {
		if !file.Mode().IsRegular() || !IsManifest(file.Name) {
			continue
		}
		content, err := file.Open()
		if err == nil {
			err = errors.Join(u.add(file.Name, content), content.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
