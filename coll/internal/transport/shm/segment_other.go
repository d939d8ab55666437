//go:build !linux

package shm

import (
	"errors"
	"os"
)

// Other systems have no segments, so their ranks use TCP, and the rest is never called.

func Create(int) (*Segment, error)       { return nil, errors.ErrUnsupported }
func Open(Handle, int) (*Segment, error) { return nil, errors.ErrUnsupported }
func (*Segment) Close() error            { return nil }
func (*Segment) CloseFile() error        { return nil }
func Sparse() bool                       { return true }
func Discard([]byte)                     {}
func (*Segment) occupy(int) error        { return errors.ErrUnsupported }
func (*Segment) occupied(int) bool       { return false }

type doorbell struct{}

func addressOf(*os.File) (doorbellAddress, error) { return doorbellAddress{}, errors.ErrUnsupported }
func (*doorbell) ring(*doorbellAddress)           {}
func (*doorbell) close()                          {}

func (*Transport) watchExit(*stream) {}
