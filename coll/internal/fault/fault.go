// Package fault describes why a call failed, in a form that can travel between ranks.
package fault

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/allfold/allfold/dtype"
)

// The sentinels that package coll exports.
var (
	ErrMismatch = errors.New("ranks disagree")
	ErrPeerLost = errors.New("peer lost")
)

// A Kind says which sentinel a Fault wraps.
type Kind uint8

// The kinds.
const (
	Other Kind = iota // a panic, or a failure of the system
	Argument
	Mismatch
	PeerLost
	Canceled
	Deadline
)

var sentinels = map[Kind]error{
	Argument: dtype.ErrArgument, Mismatch: ErrMismatch, PeerLost: ErrPeerLost,
	Canceled: context.Canceled, Deadline: context.DeadlineExceeded,
}

// A Fault is immutable once it is shared.
type Fault struct {
	Kind  Kind
	Ranks []int // world ranks
	Text  string
	cause error // stays in this process
}

// New returns a fault whose text starts with that of its sentinel.
func New(kind Kind, ranks []int, format string, args ...any) *Fault {
	text := fmt.Sprintf(format, args...)
	if sentinel := sentinels[kind]; sentinel != nil {
		text = sentinel.Error() + ": " + text
	}
	return &Fault{Kind: kind, Ranks: ranks, Text: text}
}

// BadArgument returns an error that wraps dtype.ErrArgument.
func BadArgument(format string, args ...any) error {
	return fmt.Errorf("%w: %w", dtype.ErrArgument, fmt.Errorf(format, args...))
}

// At blames err on a rank that was doing something, unless err is a Fault already.
func At(rank int, doing string, err error) *Fault {
	if f, ok := err.(*Fault); ok {
		return f
	}
	f := &Fault{Ranks: []int{rank}, Text: fmt.Sprintf("rank %d: %s: %v", rank, doing, err), cause: err}
	for kind := Argument; kind <= Deadline && f.Kind == Other; kind++ {
		if errors.Is(err, sentinels[kind]) {
			f.Kind = kind
		}
	}
	return f
}

// Ended returns the error of a context that is done, with its cause if that says more.
func Ended(ctx context.Context) error {
	if cause := context.Cause(ctx); cause != ctx.Err() {
		return fmt.Errorf("%w: %w", ctx.Err(), cause)
	}
	return ctx.Err()
}

// Labelled returns f as the error of a call with a label, which may be empty.
func (f *Fault) Labelled(label string) *Fault {
	quoted := strconv.Quote(label)
	if label == "" || strings.Contains(f.Text, quoted) {
		return f
	}
	labelled := *f
	labelled.Text += ", in the call labelled " + quoted
	return &labelled
}

func (f *Fault) Error() string { return f.Text }

// Is reports whether target is f's sentinel.
func (f *Fault) Is(target error) bool { return target == sentinels[f.Kind] }

func (f *Fault) Unwrap() error { return f.cause }

// List writes ranks for a message: "rank 2", "ranks 2, 5".
func List(ranks []int) string {
	const shown = 16
	var words []string
	for _, r := range ranks[:min(shown, len(ranks))] {
		words = append(words, strconv.Itoa(r))
	}
	text := strings.Join(words, ", ")
	switch {
	case len(ranks) == 1:
		return "rank " + text
	case len(ranks) > shown:
		return fmt.Sprintf("ranks %s and %d more", text, len(ranks)-shown)
	default:
		return "ranks " + text
	}
}

// Interruption describes a function that did not return: recovered is its panic, or nil after runtime.Goexit.
func Interruption(recovered any) error {
	switch cause := recovered.(type) {
	case nil:
		return errors.New("its goroutine exited")
	case error:
		return fmt.Errorf("panic: %w\n\n%s", cause, debug.Stack())
	default:
		return fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
	}
}
