package journal

import "golang.org/x/sys/unix"

// ReleasePages takes the pages that have been read out of the process's resident memory, which would otherwise grow to the size of the
// file. They stay in the kernel's cache, and a reader that needs one gets it back unawares.
func (f *File) ReleasePages() {
	// bbolt does not move its map while a view is open. Damage is left for the next real reader to report.
	_ = f.View(func(v View) error {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, f.db.Info().Data, uintptr(v.Length()), unix.MADV_DONTNEED)
		return nil
	})
}
