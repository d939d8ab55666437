package wire

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/dtype"
)

// A recording is a peer that says its piece, a few bytes at a time, and hangs up.
type recording struct {
	*bytes.Reader
	sip int
}

func (r recording) Read(p []byte) (int, error)         { return r.Reader.Read(p[:min(len(p), r.sip)]) }
func (recording) Write(head, body []byte) (int, error) { return len(head) + len(body), nil }
func (recording) Close()                               {}

func frame(k kind, tag, elements, payload int, data string) []byte {
	var encoded [headerBytes]byte
	(&header{kind: k, payload: payload, envelope: progress.Envelope{Tag: tag, Len: elements}}).encode(&encoded)
	return append(encoded[:], data...)
}

// hear plays input to a rank that has posted a strided receive, with tag 1, into the odd places of memory.
func hear(t *testing.T, input []byte, sip int) (memory [9]uint16, err error) {
	endpoint := &progress.Endpoint{Oversubscribed: true}
	box, n := endpoint.NewContext(), NewNetwork(endpoint, 2, nil, nil)
	box.Connect([]progress.Address{{Rank: 0}, {Rank: 1}})
	batch := progress.Batch{Context: box}
	batch.Recv(1, progress.Envelope{Tag: 1}, buffer.OfView(buffer.ElementOf[uint16](), dtype.NewView(memory[:], 1, 4, dtype.Resized(dtype.Elem(), 0, 2))))
	for n.Attach(1, recording{bytes.NewReader(input), sip}); n.Poll(); {
	}
	err = batch.Wait(t.Context())
	batch.Cancel()
	box.Close()
	return memory, errors.Join(err, n.Close())
}

var samples = map[string][]byte{
	"":                        slices.Concat(frame(eager, 2, 1, 2, "zz"), frame(rts, 1, 2, 0, ""), frame(chunk, 0, 0, 2, "aa"), frame(chunk, 0, 0, 2, "bb")),
	"has died":                frame(eager, 1, 2, 4, "aab"),
	"do not fit":              slices.Concat(frame(rts, 1, 2, 0, ""), frame(chunk, 0, 0, 1<<30, "aa")),
	"out of range":            frame(eager, 1, 2, 1<<30, ""),
	"unknown kind":            frame(77, 0, 0, 0, ""),
	"agreed to buffer":        bytes.Repeat(frame(eager, 5, 1, chunkBytes, strings.Repeat("x", chunkBytes)), 5),
	"Recv of at most 4":       frame(eager, 1, 5, 10, "aabbccddee"),
	"closed its communicator": slices.Concat(frame(notice, 0, 0, 12, `{"Ask":true}`), frame(goodbye, 0, 0, 0, "")),
}

func TestFrames(t *testing.T) {
	for text, input := range samples {
		for _, sip := range []int{1, 7, 1 << 20} {
			memory, err := hear(t, input, sip)
			if text == "" && (err != nil || memory != [9]uint16{1: 0x6161, 3: 0x6262}) || text != "" && (err == nil || !strings.Contains(err.Error(), text)) {
				t.Errorf("got %x, %v; want %q", memory, err, text)
			}
		}
	}
}

func FuzzFrames(f *testing.F) {
	for _, input := range samples {
		f.Add(input[:min(len(input), 500)], uint8(9))
	}
	f.Fuzz(func(t *testing.T, input []byte, sip uint8) {
		if m, _ := hear(t, input, int(sip)+1); m[0]|m[2]|m[4]|m[6]|m[8] != 0 {
			t.Errorf("wrote a gap: %x", m)
		}
	})
}
