// Package archive packs charts, and identifies packed ones without holding their files in memory.
package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"k8s.io/utils/lru"

	"ballast.sh/ballast/addons/internal/limit"
)

// Archive is a packed chart.
type Archive struct {
	// Name, Version, AppVersion and KubeVersion are from its Chart.yaml.
	Name, Version, AppVersion, KubeVersion string
	// FluxBuild is the end of Version that is not from Chart.yaml, such as +0123456789ab, if there is one.
	FluxBuild string
	// Digest is of Data, as sha256:HEX.
	Digest string
	// Data is the gzipped tar file. It is shared, and must not be changed.
	Data []byte
	// Manifests is set if Data is plain manifests, whose Name and Version are the spec's.
	Manifests bool
}

const orManifests = ". For plain YAML, set chart.format to Manifests"

// Digest gives the digest of an archive's bytes.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// checked has the Metadata of the archives that were opened last, by digest. A stored chart is opened again for each change of its values.
var checked = lru.New(256)

// Open checks that data is a chart within the limits. It calls parse on Chart.yaml to get the name and the versions.
func Open(data []byte, parse func(chartYAML []byte) (Metadata, error)) (Archive, error) {
	if err := limit.Archive.Check(int64(len(data))); err != nil {
		return Archive{}, err
	}
	digest := Digest(data)
	cached, _ := checked.Get(digest)
	meta, known := cached.(Metadata)
	if !known {
		var err error
		if meta, err = check(data, parse); err != nil {
			return Archive{}, err
		}
		checked.Add(digest, meta)
	}
	return Archive{
		Name: meta.Name, Version: meta.Version, AppVersion: meta.AppVersion, KubeVersion: meta.KubeVersion, Digest: digest, Data: data,
	}, nil
}

func check(data []byte, parse func(chartYAML []byte) (Metadata, error)) (Metadata, error) {
	if bytes.HasPrefix(data, []byte("H4sI")) {
		return Metadata{}, errors.New("the chart's archive is still in base64: in a ConfigMap, put it under binaryData")
	}
	var s scanner
	if err := s.scan(bytes.NewReader(data), 0); err != nil {
		return Metadata{}, fmt.Errorf("reading the chart's archive: %w", err)
	}
	if s.chartYAML == nil {
		return Metadata{}, errors.New("the chart's archive has no NAME/Chart.yaml: make it with helm package" + orManifests)
	}
	return parse(s.chartYAML)
}

// scanner counts packed subcharts against the same size limit as their parent. Helm would give each a limit of its own.
type scanner struct {
	unpacked  int64
	chartYAML []byte
	// visit, if set, is given the content of each other file.
	visit func([]byte)
}

func (s *scanner) scan(packed io.Reader, depth int) error {
	if depth > limit.Nesting {
		return limit.Exceeded("the depth of packed subcharts", limit.Nesting)
	}
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return errors.New("it is not a gzipped tar file" + orManifests)
	}
	unzipped.Multistream(false) // Helm takes no notice of what follows
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes after the tar file's padding.
			_, err := io.Copy(io.Discard, io.LimitReader(unzipped, int64(limit.MiB)))
			return err
		}
		if err != nil {
			return err
		}
		if err := s.file(header, files, depth); err != nil {
			return err
		}
	}
}

func (s *scanner) file(header *tar.Header, content io.Reader, depth int) (err error) {
	const headerSize = 512
	if limit.Size(header.Size) > limit.File {
		return limit.Exceeded("the size of "+header.Name, limit.File)
	}
	s.unpacked += headerSize + header.Size
	if err := limit.Unpacked.Check(s.unpacked); err != nil {
		return err
	}
	_, name, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/")
	name = path.Clean(name)
	switch {
	case name == "Chart.yaml" && depth == 0:
		s.chartYAML, err = io.ReadAll(content)
	case isPackedSubchart(name):
		err = s.scan(content, depth+1)
	case s.visit != nil:
		var data []byte
		data, err = io.ReadAll(content)
		s.visit(data)
	}
	return err
}

// isPackedSubchart leaves out the names that Helm ignores, such as the ._ files of macOS.
func isPackedSubchart(name string) bool {
	ignored := strings.IndexAny(path.Base(name), "._") == 0
	return path.Base(path.Dir(name)) == "charts" && path.Ext(name) == ".tgz" && !ignored
}

// Pack makes an archive of a chart's folder. Equal files give equal bytes: it records no times, and does
// not compress, because a compressor's output can change with the Go release.
// The files are the program's own, so their Chart.yaml is parsed in this process.
func Pack(folder fs.FS) (Archive, error) {
	files, err := ReadFolder(folder, func(string) bool { return true })
	if err != nil {
		return Archive{}, fmt.Errorf("packing the chart: %w", err)
	}
	return Open(Tar(files), ParseMetadata)
}

// File is one of an archive's files.
type File struct {
	Name string
	Data []byte
}

// ReadFolder reads the wanted files of a folder and of those in it.
func ReadFolder(folder fs.FS, wanted func(name string) bool) (files []File, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !wanted(name) {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		files = append(files, File{name, data})
		return err
	})
	return files, err
}

// Tar puts files into one folder of an archive. Nothing can fail in writing to memory.
func Tar(files []File) []byte {
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	out := tar.NewWriter(zipped)
	for _, file := range files {
		_ = out.WriteHeader(&tar.Header{Name: "chart/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))})
		_, _ = out.Write(file.Data)
	}
	_ = out.Close()
	_ = zipped.Close()
	return packed.Bytes()
}
