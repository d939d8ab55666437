package shm

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestSegmentsAreReservedUnderStrictOvercommit(t *testing.T) {
	const bytes = 8 << 20
	defer func(original func() bool) { strictOvercommit = original }(strictOvercommit)
	for strict, want := range map[bool]int64{false: 0, true: bytes} {
		strictOvercommit = func() bool { return strict }
		s, err := Create(bytes)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		check := func(when string) {
			var info unix.Stat_t
			if err := unix.Fstat(int(s.Handle.FD), &info); err != nil || info.Blocks*512 != want {
				t.Errorf("strict is %v: %s the segment holds %d bytes, want %d: %v", strict, when, info.Blocks*512, want, err)
			}
		}
		check("at first")
		s.Memory[0] = 1
		Discard(s.Memory)
		check("after Discard")
	}
}
