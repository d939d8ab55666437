package wire

import (
	"io"
	"testing"
)

// An overreach is a recording that notes how far a place for its data has gone beyond the end of the input.
type overreach struct {
	recording
	bytes int
}

func (o *overreach) Read(direct []byte) ([]byte, bool, error) {
	o.bytes = max(o.bytes, len(direct)-len(o.input))
	return o.recording.Read(direct)
}

// A stream fills as much of the place as it can, so a longer one would take in the next frame.
func TestPlaceForAStridedPayloadEndsWithIt(t *testing.T) {
	for perRead := 1; perRead <= 8; perRead++ {
		stream := &overreach{recording: recording{envelope(eager, 1, 4, 8, "aabbccdd"), perRead, io.EOF}}
		c, n := connect(stream)
		memory, err := receiveStrided(t, c, n)
		if err != nil || memory != [9]uint16{1: 0x6161, 3: 0x6262, 5: 0x6363, 7: 0x6464} || stream.bytes > 0 {
			t.Errorf("%d bytes a read: got %x, %v, and a place that is %d bytes too long", perRead, memory, err, stream.bytes)
		}
	}
}
