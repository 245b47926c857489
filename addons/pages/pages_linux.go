package pages

import (
	"debug/elf"
	"os"

	"golang.org/x/sys/unix"
)

// ReleaseProgram takes the program's code and constants out of the process's resident memory. They stay in the kernel's cache, as pages
// that it may drop first, and those that are used again come back unawares. A failure only leaves them where they are.
func ReleaseProgram() {
	program, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer program.Close()
	// Only such a program is at the addresses in its file, and has had nothing written over its constants by a loader.
	if program.Type != elf.ET_EXEC {
		return
	}
	page := uint64(os.Getpagesize())
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 && segment.Vaddr%page == 0 {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Filesz/page*page), unix.MADV_DONTNEED)
		}
	}
}

// ReleaseZeros takes a large allocation that holds only zeros out of resident memory. Go writes the zeros if any part of it has been used before.
func ReleaseZeros(zeros []byte) { _ = unix.Madvise(zeros, unix.MADV_DONTNEED) }
