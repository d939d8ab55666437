package buffer

import "unsafe"

// Apart bytes keep what different cores write on different cache lines. x86 fetches its lines of 64 bytes in pairs.
const Apart = 128

// A Carver hands out consecutive parts of some memory, each on cache lines of its own. Without memory it only counts.
type Carver struct {
	Memory []byte
	Used   int
}

// Take returns the next n values. T must be free of pointers.
func Take[T any](c *Carver, n int) (values []T) {
	if c.Memory != nil && n > 0 {
		values, _ = Carve[T](c.Memory[c.Used:], n)
	}
	c.Used += (n*int(unsafe.Sizeof(*new(T))) + Apart - 1) &^ (Apart - 1)
	return values
}
