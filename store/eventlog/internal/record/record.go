// Package record frames every value in the log file with a format number and a checksum.
package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Format is the format that this build writes, and the newest that it reads.
const Format = 2

// The frame is the same in every format, so that an older build can tell "newer" from "damaged".
const frameBytes = 1 + 4

var (
	// ErrDamaged means that the bytes are not the ones that were written.
	ErrDamaged = errors.New("the log is damaged")
	// ErrNewer means that the bytes are whole, and that a newer Ballast wrote them.
	ErrNewer = errors.New("the log was written by a newer Ballast")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Seal frames a payload. The checksum covers the key, so a record in the wrong place is noticed too.
func Seal(key []byte, payload ...[]byte) []byte {
	size := frameBytes
	for _, part := range payload {
		size += len(part)
	}
	value := make([]byte, frameBytes, size)
	for _, part := range payload {
		value = append(value, part...)
	}
	value[0] = Format
	binary.BigEndian.PutUint32(value[1:], checksum(key, value))
	return value
}

// Open returns a record's payload, which shares value's memory.
func Open(key, value []byte) ([]byte, error) {
	if len(value) < frameBytes || binary.BigEndian.Uint32(value[1:]) != checksum(key, value) {
		return nil, fmt.Errorf("%w: record %.16x fails its checksum", ErrDamaged, key)
	}
	if value[0] > Format {
		return nil, fmt.Errorf("%w: it has format %d, and this build reads up to %d", ErrNewer, value[0], Format)
	}
	return value[frameBytes:], nil
}

func checksum(key, value []byte) uint32 {
	sum := crc32.Update(0, castagnoli, key)
	sum = crc32.Update(sum, castagnoli, value[:1])
	return crc32.Update(sum, castagnoli, value[frameBytes:])
}
