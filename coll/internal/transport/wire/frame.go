// Package wire carries messages and notices between processes, over any
// transport that offers a stream of bytes to each peer.
//
// A short message travels with its envelope, as long as the sender has credit;
// that bounds what a receiver buffers. Any other is pendingRTS, and follows in
// chunks once the receiver has cleared it. Nothing here blocks: whoever waits
// for a transfer moves the bytes, and a watch goroutine stands in when nobody does.
package wire

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/allfold/allfold/coll/internal/progress"
)

// Version changes with anything that two processes of a job must agree on, shared memory included.
const Version = 2

const (
	headerBytes = 64
	chunkBytes  = 256 << 10 // the longest payload of data, unless one element is longer
	noticeBytes = 64 << 20  // the longest notice: it may list every rank
)

type kind uint8

const (
	eager   kind = iota + 1 // an envelope and all the data
	rts                     // an envelope alone
	cts                     // the receiver has accepted message id
	chunk                   // more of message id
	notice                  // a progress.Notice, in JSON
	credit                  // nothing but the credit that any frame may carry
	goodbye                 // the last frame
)

type header struct {
	kind     kind
	confirm  bool // the sender of an eager message waits for it to be cleared
	payload  int  // bytes that follow
	credit   int  // bytes that the frame's sender has done with
	id       uint32
	box      uint64
	envelope progress.Envelope // without From, which the link knows
}

var order = binary.LittleEndian

func (h *header) encode(b *[headerBytes]byte) {
	b[0], b[1] = byte(h.kind), 0
	if h.confirm {
		b[1] = 1
	}
	order.PutUint32(b[4:], uint32(h.payload))
	order.PutUint32(b[8:], uint32(h.credit))
	order.PutUint32(b[12:], h.id)
	e := &h.envelope
	for i, word := range [...]uint64{h.box, e.Hash, uint64(e.Tag), uint64(e.Len), uint64(e.Total)} {
		order.PutUint64(b[16+8*i:], word)
	}
}

func (h *header) decode(b []byte) error {
	payload, returned := order.Uint32(b[4:]), order.Uint32(b[8:])
	tag, length, total := int64(order.Uint64(b[32:])), order.Uint64(b[40:]), order.Uint64(b[48:])
	*h = header{
		kind: kind(b[0]), confirm: b[1] != 0, payload: int(payload), credit: int(returned), id: order.Uint32(b[12:]), box: order.Uint64(b[16:]),
		envelope: progress.Envelope{Hash: order.Uint64(b[24:]), Tag: int(tag), Len: int(length), Total: int(total)},
	}
	most := uint32(0)
	switch h.kind {
	case eager:
		most = chunkBytes
	case chunk:
		most = math.MaxInt32 // the receive that it fills has the last word
	case notice:
		most = noticeBytes
	case rts, cts, credit, goodbye:
	default:
		return fmt.Errorf("a frame of unknown kind %d", h.kind)
	}
	if payload > most || returned > math.MaxInt32 || length > math.MaxInt || total > math.MaxInt || int64(int(tag)) != tag || tag < 0 && tag != progress.CollectiveTag {
		return fmt.Errorf("a frame of kind %d with %d bytes, %d elements and tag %d, which is out of range", h.kind, payload, length, tag)
	}
	return nil
}
