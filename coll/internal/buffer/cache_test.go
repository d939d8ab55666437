package buffer

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCopiesPastTheCache(t *testing.T) {
	const margin = 128
	octet, random := ElementOf[byte](), rand.NewChaCha8([32]byte{})
	src, before := make([]byte, 16<<10), make([]byte, 16<<10)
	random.Read(src)
	random.Read(before)
	for name, move := range map[string]func(dst, src Buffer) error{"Stream": Stream, "Fetch": Fetch} {
		for _, n := range []int{0, 1, 255, 256, 257, 319, 8191, 8192, 8193, 8255, 8256, 8319, 8320, 12345} {
			for at := margin; at <= margin+line; at++ {
				got, want, from := slices.Clone(before), slices.Clone(before), src[at*7%line:][:n]
				copy(want[at:], from)
				if err := move(OfSlice(octet, got[at:][:n]), OfSlice(octet, from)); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%s of %d bytes to offset %d differs from copy; error %v", name, n, at, err)
				}
			}
		}
	}
}
