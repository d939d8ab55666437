package wire

import (
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/threshold"
	"github.com/allfold/allfold/dtype"
)

func TestChunksFollowTheStreamAndTheLayout(t *testing.T) {
	const n = 5*threshold.LongChunk/4 + 3
	strided := func(memory []uint16, stride int) buffer.Buffer {
		return buffer.OfView(element, dtype.NewView(memory, 0, n, dtype.Resized(dtype.Elem(), 0, stride)))
	}
	for _, test := range []struct {
		coalesces                   bool
		srcStride, dstStride, chunk int
	}{{true, 1, 1, threshold.LongChunk}, {true, 1, 2, threshold.LongChunk}, {true, 2, 1, chunkBytes}, {false, 1, 2, chunkBytes}} {
		sides := newSides()
		sender, receiver := sides[0], sides[1]
		sender.coalesces = test.coalesces
		src, dst := make([]uint16, n*test.srcStride), make([]uint16, n*test.dstStride)
		for i := range src {
			src[i] = uint16(i + i>>16)
		}
		sent := sender.start(progress.Arguments{Src: strided(src, test.srcStride), From: progress.ProcNull, To: 1})
		received := receiver.start(progress.Arguments{Dst: strided(dst, test.dstStride), To: progress.ProcNull})
		for range 40 {
			received.Test()
			sender.network.Poll(false)
		}
		if !sent.Ended() || !received.Ended() || received.Err() != nil || sender.longestWrite != headerBytes+test.chunk {
			t.Fatalf("%+v: the send has ended: %v; the receive: %v, %v; the longest write: %d", test, sent.Ended(), received.Ended(), received.Err(), sender.longestWrite)
		}
		for i := range n {
			if dst[i*test.dstStride] != src[i*test.srcStride] {
				t.Fatalf("%+v: element %d differs", test, i)
			}
		}
	}
}
