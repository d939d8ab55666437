// Package wire carries messages and notices between processes, over any
// transport that offers a stream of bytes to each peer.
//
// A message of up to threshold.Buffered is eager, as long as the sender has
// credit: its data follows its envelope unasked. That bounds what a receiver
// buffers. Any other message sends an RTS, and its data follows in chunks after the
// receiver's CTS, or unasked as soon as credit returns. Both sides count a link's
// messages, and refer to one by its number.
//
// Nothing here blocks, and the engine's lock guards it all.
package wire

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/table"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// Version changes with anything that two processes of a job must agree on, shared memory included.
const Version = 21

const (
	// A header whose numbers need more than 32 bits is wide: they follow in 64.
	headerBytes, wideHeaderBytes = 32, 64

	chunkBytes  = threshold.Buffered // the usual limit of a payload of data, unless one element is longer
	noticeBytes = 64 << 20           // the longest notice: it may list every rank

)

type kind uint8

const (
	eager         kind = iota + 1 // an envelope and all the data
	synchronous                   // the same, and the sender waits for a CTS
	rts                           // an envelope alone
	cts                           // a receive has matched message number
	chunk                         // more data of message number
	deferredEager                 // all data of message number, unasked
	credit                        // Len bytes of it; number counts the unasked frames that have arrived
	wake                          // for the collective of a context
	notice                        // a failure.Notice, in JSON
	goodbye                       // the last frame; number as for credit
)

// usesCredit reports whether a frame of this kind costs credit.
func (k kind) usesCredit() bool { return k == eager || k == synchronous || k == deferredEager }

type header struct {
	kind           kind
	payload        int // bytes that follow
	context        uint64
	match.Envelope // without From, which the link knows
}

// A frame without an envelope has its number in the place of the hash.
func numbered(k kind, number uint64) header {
	return header{kind: k, Envelope: match.Envelope{Hash: number}}
}
func (h *header) number() uint64 { return h.Hash }

// keyOf files a message of a link under its number.
func keyOf(number uint64) table.Key { return table.Key{Number: int64(number)} }

var order = binary.LittleEndian

func isWide(context uint64, e *match.Envelope) bool {
	return (context|(uint64(e.Tag)+tagBias)|uint64(e.Len)|uint64(e.Total))>>31 != 0
}

func encodeNarrow(b *[headerBytes]byte, k kind, payload int, context uint64, e *match.Envelope) {
	order.PutUint64(b[0:], uint64(k)|uint64(payload)<<32)
	order.PutUint64(b[8:], e.Hash)
	order.PutUint64(b[16:], context|(uint64(e.Tag)+tagBias)<<32)
	order.PutUint64(b[24:], uint64(e.Len)|uint64(e.Total)<<32)
}

// encode returns how much of b it has used.
func (h *header) encode(b []byte) int {
	encodeNarrow((*[headerBytes]byte)(b), h.kind, h.payload, h.context, &h.Envelope)
	if !isWide(h.context, &h.Envelope) {
		return headerBytes
	}
	b[1] = 1
	for i, word := range [...]uint64{h.context, uint64(h.Tag) + tagBias, uint64(h.Len), uint64(h.Total)} {
		order.PutUint64(b[headerBytes+8*i:], word)
	}
	return wideHeaderBytes
}

// tagBias makes every tag travel as a number that is not negative.
const tagBias = -match.LeastTag

// headerLen returns the length of the header that starts with b, as far as that shows it.
func headerLen(b []byte) int {
	if len(b) > 1 && b[1] != 0 {
		return wideHeaderBytes
	}
	return headerBytes
}

var mostPayload = [...]uint32{eager: chunkBytes, synchronous: chunkBytes, deferredEager: chunkBytes, chunk: math.MaxInt32, notice: noticeBytes, goodbye: 0}

// decode leaves h.From alone.
func (h *header) decode(b []byte) error {
	_ = b[headerBytes-1]
	payload := order.Uint32(b[4:])
	context, tag, length, total := uint64(order.Uint32(b[16:])), uint64(order.Uint32(b[20:])), uint64(order.Uint32(b[24:])), uint64(order.Uint32(b[28:]))
	if b[1] != 0 {
		context, tag, length, total = order.Uint64(b[32:]), order.Uint64(b[40:]), order.Uint64(b[48:]), order.Uint64(b[56:])
	}
	h.kind, h.payload, h.context = kind(b[0]), int(payload), context
	h.Hash, h.Tag, h.Len, h.Total = order.Uint64(b[8:]), int(tag-tagBias), int(length), int(total)
	switch {
	case h.kind == 0 || h.kind > goodbye:
		return fmt.Errorf("a frame of unknown kind %d", h.kind)
	case payload > mostPayload[h.kind] || length|total > math.MaxInt || tag > math.MaxInt+tagBias || h.Tag == match.Any:
		return fmt.Errorf("a frame of kind %d with %d bytes, %d elements and tag %d, which is out of range", h.kind, payload, length, h.Tag)
	}
	return nil
}

// decodeNarrow reports whether b starts with a good header that is not wide, and then decodes it.
func (h *header) decodeNarrow(b []byte) bool {
	return len(b) >= headerBytes && headerLen(b) == headerBytes && h.decode(b) == nil
}
