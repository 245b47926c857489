//go:build !linux

package process

import "syscall"

// attributes leaves the child in its parent's process group: with no parent-death signal, Ctrl-C must reach it.
func attributes() *syscall.SysProcAttr { return nil }
