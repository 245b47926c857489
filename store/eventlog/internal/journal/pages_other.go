//go:build !linux

package journal

// ReleasePages does nothing outside Linux.
func (f *File) ReleasePages() {}
