package process

import "syscall"

// attributes keeps Ctrl-C from the child, so that its parent stops things in order,
// and has the kernel kill it if the parent dies first.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
