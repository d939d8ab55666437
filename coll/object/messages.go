package object

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/internal/config"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// A message is a line with the sender's claim, and then the value.

// Send sends x to a rank, as [coll.Send] does. If x cannot be encoded, the receiver gets the error too.
func Send[T any](ctx context.Context, c *coll.Comm, x T, to, tag int, opts ...coll.Option) error {
	mine := newClaim[T](c, "Send")
	message, err := encode(mine.line(), x)
	if err != nil {
		mine.Fault = fault.At(mine.Rank, mine.Call, fault.BadArgument("x cannot be encoded: %w", err))
		message = mine.line()
	}
	if err := coll.Send(ctx, c, message, to, tag, opts...); err != nil || mine.Fault == nil {
		return err
	}
	return config.Export(mine.Fault)
}

func (c claim) line() []byte {
	text, _ := json.Marshal(c) // plain data always encodes
	return append(text, '\n')
}

// Recv receives the value of a [Send]. from may be [coll.AnySource] and tag [coll.AnyTag].
// The Status has a Len of 1. From [coll.ProcNull] come the zero value, and a Len of 0.
func Recv[T any](ctx context.Context, c *coll.Comm, from, tag int, opts ...coll.Option) (x T, _ coll.Status, _ error) {
	message, status, err := coll.RecvAppend[byte](ctx, c, nil, from, tag, opts...)
	if err != nil || from == coll.ProcNull {
		return x, status, err
	}
	status.Len = 1
	k := begin[T](ctx, c, "Recv", opts)
	expected := newClaim[T](c, "Send").Checksum
	var theirs claim
	line, data, _ := bytes.Cut(message, []byte("\n"))
	switch {
	case json.Unmarshal(line, &theirs) != nil || theirs.Call == "":
		theirs.Fault = fault.New(fault.Mismatch, []int{k.Rank}, "rank %d: %s, but the message with tag %d is not from object.Send", k.Rank, k.Call, status.Tag)
	case theirs.Fault != nil:
	case theirs.Checksum != expected:
		theirs.Fault = failure.Disagreement(theirs.Rank, theirs.Call, k.Rank, k.Call)
	default:
		x, err = k.decode(data, status.Source)
		return x, status, err
	}
	return x, status, config.Export(theirs.Fault)
}
