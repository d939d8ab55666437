package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/dtype"
)

// A recording is a transport to a peer that sends fixed input, a few bytes at a time, and hangs up.
type recording struct {
	input   []byte
	perRead int
	end     error
}

func (r *recording) Read([]byte) (data []byte, more bool, err error) {
	if len(r.input) == 0 {
		return nil, false, r.end
	}
	n := min(len(r.input), r.perRead)
	data, r.input = r.input[:n], r.input[n:]
	return data, true, nil
}

func (*recording) Write(parts [][]byte) (int, error) { return len(bytes.Join(parts, nil)), nil }
func (*recording) Unsent() int                       { return 0 }
func (*recording) Close()                            {}

type playback struct{ stream Stream }

func (playback) Start(Host)              {}
func (p playback) Connect(int) Stream    { return p.stream }
func (playback) Ready(ranks []int) []int { return append(ranks, 1) }
func (playback) Arm() bool               { return true }
func (playback) Check(int)               {}
func (playback) Coalesces() bool         { return false }
func (playback) Close() error            { return nil }

var element = buffer.ElementOf[uint16]()

func encode(h header, data string) []byte {
	var encoded [wideHeaderBytes]byte
	return append(encoded[:h.encode(encoded[:])], data...)
}

func envelope(k kind, tag, elements, payload int, data string) []byte {
	return encode(header{kind: k, payload: payload, Envelope: match.Envelope{Tag: tag, Len: elements, Hash: element.Shape}}, data)
}

func about(k kind, number uint64, payload int, data string) []byte {
	h := numbered(k, number)
	h.payload = payload
	return encode(h, data)
}

// connect returns rank 0 of two, with a stream to the other.
func connect(stream Stream) (*progress.Context, *Network) {
	engine := progress.NewEngine(progress.Config{Oversubscribed: true, Export: func(f *fault.Fault) error { return f }})
	c, peer := engine.NewContext(), playback{stream}
	n := NewNetwork(engine, 2, []Transport{peer}, func(int) Transport { return peer })
	c.Connect([]failure.Address{{Rank: 0}, {Rank: 1}}, progress.Group{Peers: 2, MemberOf: func(rank int) int { return rank }})
	return c, n
}

// play has a rank receive from a recording. If early, the input comes first.
func play(t *testing.T, input recording, early bool) (memory [9]uint16, err error) {
	c, n := connect(&input)
	for early && len(input.input) > 0 && (n.links[1] == nil || !n.links[1].ended) {
		n.Poll(false)
	}
	return receiveStrided(t, c, n)
}

// receiveStrided makes a receive, with tag 1, into the odd places of memory, and closes the rank.
func receiveStrided(t *testing.T, c *progress.Context, n *Network) (memory [9]uint16, err error) {
	dst := buffer.OfView(element, dtype.NewView(memory[:], 1, 4, dtype.Resized(dtype.Elem(), 0, 2)))
	_, err = c.Exchange(t.Context(), &progress.Arguments{Name: "Recv", Element: element, Dst: dst, From: 1, To: progress.ProcNull, Tag: 1})
	c.Close()
	return memory, errors.Join(err, n.Close(time.Second))
}

// Each of these delivers two elements.
var deliveries = map[string][]byte{
	"eager":       slices.Concat(envelope(eager, math.MaxInt, 1, 2, "zz"), envelope(eager, 1, 2, 4, "aabb")),
	"synchronous": envelope(synchronous, 1, 2, 4, "aabb"),
	"late":        slices.Concat(envelope(rts, 2, 2, 0, ""), envelope(rts, 1, 2, 0, ""), about(deferredEager, 1, 4, "yyzz"), about(deferredEager, 2, 4, "aabb")),
	"chunks":      slices.Concat(envelope(eager, 2, 1, 2, "zz"), envelope(rts, 1, 2, 0, ""), about(chunk, 2, 2, "aa"), about(chunk, 2, 2, "bb")),
}

var faults = map[string][]byte{
	"exited without closing":   envelope(eager, 1, 2, 4, "aab"),
	"do not fit":               slices.Concat(envelope(rts, 1, 2, 0, ""), about(chunk, 1, 1<<30, "aa")),
	"6 bytes that do not fit":  envelope(eager, 1, 2, 6, "aabbcc"),
	"out of range":             envelope(eager, 1, 2, 1<<30, ""),
	"unknown kind":             envelope(77, 0, 0, 0, ""),
	"agreed to buffer":         bytes.Repeat(envelope(eager, 5, 1, chunkBytes, strings.Repeat("x", chunkBytes)), 5),
	"Recv of at most 4":        envelope(eager, 1, 5, 10, "aabbccddee"),
	"a notice that is not one": about(notice, 0, 3, "{{{"),
	"closed its communicator":  slices.Concat(about(notice, 0, 12, `{"Ask":true}`), about(goodbye, 0, 0, "")),
}

func TestFrames(t *testing.T) {
	for _, perRead := range []int{1, 7, 1 << 21} {
		for _, early := range []bool{false, true} {
			for name, input := range deliveries {
				if name == "chunks" && early { // they need a CTS
					continue
				}
				if memory, err := play(t, recording{input, perRead, io.EOF}, early); err != nil || memory != [9]uint16{1: 0x6161, 3: 0x6262} {
					t.Errorf("%s, %d bytes a read, early %v: got %x, %v", name, perRead, early, memory, err)
				}
			}
		}
		for text, input := range faults {
			if _, err := play(t, recording{input, perRead, io.EOF}, false); err == nil || !strings.Contains(err.Error(), text) {
				t.Errorf("%d bytes a read: got %v; want %q", perRead, err, text)
			}
		}
	}
}

// These come before any receive, so they are buffered, or should not have been sent.
func TestFaultyFramesThatComeEarly(t *testing.T) {
	for text, input := range map[string][]byte{
		"6 bytes that do not fit": envelope(eager, 1, 2, 6, "aabbcc"),
		"agreed to buffer":        deliveries["chunks"],
	} {
		if memory, err := play(t, recording{input, 7, nil}, true); err == nil || !strings.Contains(err.Error(), text) || memory != [9]uint16{} {
			t.Errorf("got %x, %v; want %q", memory, err, text)
		}
	}
}

func TestWaysToLoseAPeer(t *testing.T) {
	for end, text := range map[error]string{
		io.EOF:               "exited without closing",
		io.ErrUnexpectedEOF:  "exited without closing",
		syscall.ECONNRESET:   "exited without closing",
		syscall.EPIPE:        "exited without closing",
		syscall.ETIMEDOUT:    "out of reach",
		syscall.EHOSTUNREACH: "out of reach",
	} {
		if _, err := play(t, recording{end: fmt.Errorf("read: %w", end)}, false); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("after %v: got %v; want %q", end, err, text)
		}
	}
}

func FuzzFrames(f *testing.F) {
	for _, samples := range []map[string][]byte{deliveries, faults} {
		for _, input := range samples {
			f.Add(input[:min(len(input), 500)], uint8(9), false)
		}
	}
	f.Fuzz(func(t *testing.T, input []byte, perRead uint8, early bool) {
		if m, _ := play(t, recording{input, int(perRead) + 1, io.EOF}, early); m[0]|m[2]|m[4]|m[6]|m[8] != 0 {
			t.Errorf("wrote a gap: %x", m)
		}
	})
}

func TestReceiptsAgainstAList(t *testing.T) {
	engine := progress.NewEngine(progress.Config{})
	contexts, random := [...]*progress.Context{engine.NewContext(), engine.NewContext()}, rand.New(rand.NewPCG(2, 0))
	var r receipts
	var tags []int // of all frames
	for confirmed := 0; len(tags) < 10_000; {
		tag := []int{0, match.CollectiveTag, match.CollectiveTag, match.CollectiveTag}[random.IntN(4)]
		if random.IntN(4) > 0 {
			r.add(contexts[random.IntN(2)], tag)
			tags = append(tags, tag)
		} else {
			confirmed += random.IntN(len(tags) - confirmed + 1)
			r.confirm(uint64(confirmed))
		}
		open := tags[confirmed:]
		if r.missing(true) != (len(open) > 0) || r.missing(false) != slices.Contains(open, 0) || len(r.earlier) > 2*len(open)+1 {
			t.Fatalf("with tags %v unconfirmed: %+v", open, r)
		}
	}
}

// A dialer never connects, and counts the polls.
type dialer struct {
	playback
	polls atomic.Int32
}

func (*dialer) Connect(int) Stream { return nil }

func (d *dialer) Ready(ranks []int) []int {
	d.polls.Add(1)
	return ranks
}

// Where processes outnumber CPUs, those that ticked would starve the one that has to accept them all.
func TestNoTicksWhileDialing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, d := progress.NewEngine(progress.Config{Traits: progress.ProcessTraits, Oversubscribed: true}), new(dialer)
		n := NewNetwork(engine, 2, []Transport{d}, func(int) Transport { return d })
		defer engine.Stop()
		engine.Lock()
		n.Tell(1, new(failure.Notice))
		engine.Unlock()
		time.Sleep(200 * time.Millisecond)
		if polls := d.polls.Load(); polls > 5 {
			t.Errorf("%d polls", polls)
		}
	})
}

// A slowStarter kicks before it is ready, as one with a timer may.
type slowStarter struct {
	playback
	started atomic.Bool
	polled  chan bool // whether it had started
}

func (s *slowStarter) Start(host Host) {
	host.Kick()
	time.Sleep(20 * time.Millisecond)
	s.started.Store(true)
}

func (s *slowStarter) Ready(ranks []int) []int {
	select {
	case s.polled <- s.started.Load():
	default:
	}
	return ranks
}

func TestNoPollBeforeStartHasReturned(t *testing.T) {
	engine, s := progress.NewEngine(progress.Config{Traits: progress.ProcessTraits}), &slowStarter{polled: make(chan bool, 1)}
	NewNetwork(engine, 2, []Transport{s}, func(int) Transport { return s })
	defer engine.Stop()
	if !<-s.polled {
		t.Error("it was polled too soon")
	}
}
