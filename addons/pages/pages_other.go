//go:build !linux

package pages

// ReleaseProgram does nothing here.
func ReleaseProgram() {}

// ReleaseZeros does nothing here.
func ReleaseZeros([]byte) {}
