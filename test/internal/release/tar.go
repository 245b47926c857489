package release

import (
	"archive/tar"
	"io"
	"strings"
	"time"
)

// Epoch dates every file, so that equal contents give equal archives. Zip cannot go back further.
var Epoch = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

// File is an entry of an archive. A name that ends in a slash is a folder.
type File struct {
	Name string
	Mode int64
	Data []byte
}

// WriteTar writes the files in order, as root's.
func WriteTar(w io.Writer, files []File) error {
	archive := tar.NewWriter(w)
	for _, file := range files {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: file.Name, Mode: file.Mode, Size: int64(len(file.Data)), ModTime: Epoch}
		if strings.HasSuffix(file.Name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return err
		}
	}
	return archive.Close()
}
