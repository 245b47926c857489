package operator

import "golang.org/x/sys/unix"

// releaseZeros takes a large allocation that holds only zeros out of resident memory. Go writes the zeros if any part of it has been
// used before. A failure only leaves them there.
func releaseZeros(zeros []byte) { _ = unix.Madvise(zeros, unix.MADV_DONTNEED) }
