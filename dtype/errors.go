package dtype

import (
	"errors"
)

// ErrArgument is wrapped by every error that a bad argument causes.
// kernels.ErrArgument and coll.ErrArgument are the same value.
var ErrArgument = errors.New("bad argument")
