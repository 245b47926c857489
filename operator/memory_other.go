//go:build !linux

package operator

func releaseZeros([]byte) {}
