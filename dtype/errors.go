package dtype

import (
	"errors"
	"fmt"
	"math"
)

// ErrArgument is wrapped by every error that a bad argument causes.
// kernels.ErrArgument and coll.ErrArgument are the same value.
var ErrArgument = errors.New("bad argument")

func badArgument(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrArgument}, args...)...)
}

// checked is integer arithmetic that remembers an overflow.
type checked struct{ overflow bool }

func (c *checked) add(a, b int) int {
	sum := a + b
	c.overflow = c.overflow || (sum > a) != (b > 0)
	return sum
}

func (c *checked) sub(a, b int) int {
	difference := a - b
	c.overflow = c.overflow || (difference < a) != (b > 0)
	return difference
}

func (c *checked) mul(a, b int) int {
	product := a * b
	c.overflow = c.overflow || a != 0 && (product/a != b || a == -1 && b == math.MinInt)
	return product
}
