package wire

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/dtype"
)

// A roomyDirect takes all that it is given, and notes the lengths of the bodies that are reserved.
type roomyDirect struct {
	recording
	written []byte
	pieces  []int
}

func (d *roomyDirect) Write(parts [][]byte) (int, error) {
	data := bytes.Join(parts, nil)
	d.Commit(data)
	return len(data), nil
}

func (d *roomyDirect) Reserve(head, body int, _ bool) []byte {
	if body > 0 {
		d.pieces = append(d.pieces, body)
	}
	return make([]byte, head+body)
}

func (d *roomyDirect) Commit(frame []byte)     { d.written = append(d.written, frame...) }
func (*roomyDirect) Fill(into, data []byte)    { copy(into, data) }
func (*roomyDirect) HasRoom(int) bool          { return true }
func (*roomyDirect) Peek(int) []byte           { return nil }
func (*roomyDirect) Skip()                     {}
func (*roomyDirect) ReadRest([]byte, int) bool { return false }

// HasRoom promises room only for pieces of threshold.Piece to twice that.
func TestStridedPiecesKeepToWhatHasRoomPromised(t *testing.T) {
	sendInPieces[[1]uint16](t, 40_000, []int{32 << 10, 32 << 10, 14_464})
	sendInPieces[[6000]uint16](t, 5, []int{24_000, 24_000, 12_000})
	sendInPieces[[20_000]uint16](t, 3, nil)
}

func sendInPieces[T [1]uint16 | [6000]uint16 | [20_000]uint16](t *testing.T, n int, pieces []int) {
	memory, want := make([]T, 2*n), []byte{}
	for i := range n {
		for word := range len(memory[0]) {
			memory[2*i][word] = uint16(7*i + word)
			want = binary.NativeEndian.AppendUint16(want, memory[2*i][word])
		}
	}
	stream, element := new(roomyDirect), buffer.ElementOf[T]()
	c, network := connect(stream)
	defer network.Close(0)
	defer c.Close()
	network.Poll(false) // makes the link
	src := buffer.OfView(element, dtype.NewView(memory, 0, n, dtype.Resized(dtype.Elem(), 0, 2)))
	_, err := c.Exchange(t.Context(), &progress.Arguments{Name: "Send", Element: element, Src: src, From: progress.ProcNull, To: 1})
	if arrived := bytes.HasSuffix(stream.written, want); err != nil || !arrived || !slices.Equal(stream.pieces, pieces) {
		t.Errorf("%d of %T: got pieces of %v, want %v; the data has arrived: %v; %v", n, memory[0], stream.pieces, pieces, arrived, err)
	}
}
