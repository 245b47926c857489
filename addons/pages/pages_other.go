//go:build !linux

package pages

// ReleaseProgram does nothing here.
func ReleaseProgram() {}
