package wire

import (
	"bytes"
	"testing"

	"github.com/allfold/allfold/coll/internal/match"
)

// A narrow stream has room for so many reads, and its writer takes a few polls to refill it.
type narrow struct {
	recording
	room, reads int
}

const refillReads = 3

func (s *narrow) Read([]byte) ([]byte, bool, error) {
	s.reads++
	if s.reads%(s.room+refillReads) >= s.room {
		return nil, false, nil
	}
	return s.recording.Read(nil)
}

func (*narrow) Withhold(bool)    {}
func (s *narrow) Withheld() bool { return len(s.input) > 0 }

func TestTryProbeLooksBehindOtherMessages(t *testing.T) {
	const others = 1000
	frame := envelope(eager, 1, 1, 2, "aa")
	input := append(bytes.Repeat(frame, others), envelope(eager, 2, 1, 2, "bb")...)
	for _, room := range []int{64, 2 * others} {
		for _, from := range []int{1, match.Any} {
			stream := &narrow{recording: recording{input: input, perRead: len(frame)}, room: room}
			c, n := connect(stream)
			n.engine.Stop()
			if status, found, f := c.TryProbe(from, 2); !found || f != nil || status.Tag != 2 {
				t.Errorf("room for %d, from %d: got %+v, %v, %v", room, from, status, found, f)
			}
			reads := stream.reads
			if _, found, _ := c.TryProbe(from, 3); found || stream.reads > reads+1 {
				t.Errorf("room for %d, from %d: a miss gave %v after %d reads", room, from, found, stream.reads-reads)
			}
			c.Close()
			n.Close(0)
		}
	}
}
