package coll

import (
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll/internal/config"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/dtype"
)

var (
	// ErrArgument means that some rank passed a bad argument or setting.
	// It is [dtype.ErrArgument].
	ErrArgument = dtype.ErrArgument
	// ErrMismatch means that two ranks made calls that do not fit together.
	ErrMismatch = fault.ErrMismatch
	// ErrPeerLost means that a rank has died, returned or closed the
	// communicator while another needed it.
	ErrPeerLost = fault.ErrPeerLost
)

// An Error is the failure of a call. [errors.Is] finds [ErrArgument],
// [ErrMismatch], [ErrPeerLost] or the context's error in it.
type Error struct {
	// Ranks are the world ranks at fault or, at a deadline, those that are missing.
	Ranks []int

	err error
}

// Error says what failed, and where.
func (e *Error) Error() string { return fmt.Sprint(e.err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.err }

func init() { config.Export = errorOf }

func errorOf(f *fault.Fault) error { return &Error{Ranks: slices.Clone(f.Ranks), err: f} }

var (
	errNilComm    = fault.BadArgument("the communicator is nil, or did not come from this package")
	errInter      = fault.BadArgument("it is not defined on an intercommunicator")
	errNilContext = fault.BadArgument("ctx is nil")
)
