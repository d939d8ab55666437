package wire

import "errors"

// A Stream is ordered, reliable bytes to and from one peer. No method blocks.
type Stream interface {
	// Read returns some bytes that have arrived, or none. They are valid until the next
	// Read or Ready of the transport. It may put them at the start of direct, which is
	// where they belong. more says that it should be called again, whatever Ready says.
	Read(direct []byte) (data []byte, more bool, err error)
	// Write takes as many bytes as it can. The rest comes first in the next call.
	Write(parts [][]byte) (int, error)
	// Unsent returns how many bytes it has taken that have not reached the peer's host, or 0 if it cannot tell.
	Unsent() int
	Close()
}

// A Direct is a Stream whose memory a short frame can be written in, and read from.
type Direct interface {
	// Reserve returns the place for a frame, or nil if it cannot take one whole now. Commit must follow.
	Reserve(head, body int, burst bool) []byte
	// Fill copies data to a part of that place.
	Fill(into, data []byte)
	Commit(frame []byte)
	// HasRoom reports whether it would now take all of a header and so many bytes: by Write, or by
	// Reserve in pieces of threshold.Piece to twice that.
	HasRoom(bytes int) bool
	// Peek returns what the next Read would, if that comes within so many polls.
	Peek(polls int) []byte
	// Skip passes what Peek has returned.
	Skip()
	// ReadRest fills into with the pieces after what Peek has returned, and passes them all, if each comes within
	// so many polls and the last ends with into. Otherwise it passes nothing, but may have filled a part.
	ReadRest(into []byte, polls int) bool
}

// A Borrower is a Stream that may go on reading the first part that Write has not taken.
type Borrower interface {
	// Borrowing reports whether it does so now.
	Borrowing() bool
	// GiveBack waits until it no longer does.
	GiveBack()
}

// A Withholder is a Stream with so little room that its ends tell each other when frames are waiting for more.
type Withholder interface {
	// Withhold says whether this end has such frames.
	Withhold(bool)
	// Withheld reports whether the other end has.
	Withheld() bool
}

// ErrLeft is Read's error if the peer has closed its transport in good order.
var ErrLeft = errors.New("the peer has left")

// A Host is what a Transport's own goroutines report to.
type Host interface {
	// Attach calls open with the engine's lock held. An error means that the rank is out of reach.
	Attach(rank int, open func() (Stream, error))
	// Kick leads to a Ready.
	Kick()
}

// A Transport makes streams. Close is called without the engine's lock, and the rest with it.
type Transport interface {
	Start(Host)
	// Connect returns the stream to a rank, or else nil, and then leads to an Attach. It is called once for each.
	Connect(rank int) Stream
	// Ready appends the ranks that may have sent something.
	Ready(ranks []int) []int
	// Arm asks for one Kick when there is something to read, or room after a short Write. It returns false if there is now.
	Arm() bool
	// Check finds out whether a rank has died, for Read to report.
	Check(rank int)
	// Coalesces reports whether a Write costs so much that short frames should share one, and chunks be long.
	Coalesces() bool
	Close() error
}

// An Awaiter is a Transport of Direct streams that can spin on them all.
type Awaiter interface {
	// Await appends the ranks that have sent something, if any has within about so many polls. Ready still reports them.
	Await(ranks []int, polls int) []int
}

// A Dialer is a Transport whose Connect makes a connection, without which it cannot Check a rank.
type Dialer interface{ Dials() }
