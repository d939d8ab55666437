package shm

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/allfold/allfold/coll/internal/cache"
)

// pair returns the first and the last of so many local ranks, each with a stream to the other.
func pair(t *testing.T, localRanks int) (first, last *Transport) {
	shape := Shape{localRanks, cache.LeastRing}
	created, err := Create(shape.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	opened, err := Open(created.Handle, shape.Bytes())
	if err == nil {
		first, err = NewTransport(created, 0, shape)
	}
	if err == nil {
		last, err = NewTransport(opened, localRanks-1, shape)
	}
	if err != nil {
		t.Fatal(err)
	}
	first.Add(localRanks-1, localRanks-1)
	last.Add(0, 0)
	t.Cleanup(func() { first.Close(); last.Close() })
	return first, last
}

func TestStreamKeepsItsBytes(t *testing.T) {
	for _, localRanks := range []int{2, 66} {
		first, last := pair(t, localRanks)
		in, out := first.Connect(localRanks-1).(*stream), last.Connect(0).(*stream)
		source := rand.NewChaCha8([32]byte{})
		random, want := rand.New(source), make([]byte, 8<<20)
		source.Read(want)
		var got []byte
		for rest := want; len(got) < len(want); {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(18)))
			head := min(n, 32)
			switch random.IntN(4) {
			case 0:
				if frame := out.Reserve(head, n-head, random.IntN(2) == 0); len(frame) > 0 {
					rest = rest[copy(frame, rest):]
					out.Commit(frame)
				}
			case 1:
				if n > head {
					taken, _ := out.Write([][]byte{rest[:head], rest[head:n]})
					rest = rest[taken:]
				} else if n > 0 {
					taken, _ := out.Write([][]byte{rest[:n]})
					rest = rest[taken:]
				}
			case 2:
				first.sweep()
			case 3:
				if len(first.Ready(nil)) > 0 {
					data, _, _ := in.Read(nil)
					got = append(got, data...)
				} else if in.Peek(1) != nil {
					t.Fatalf("%d local ranks: Ready misses data after %d bytes", localRanks, len(got))
				}
			}
		}
		if !bytes.Equal(got, want) {
			t.Errorf("%d local ranks: the bytes differ", localRanks)
		}
		out.Close()
		first.Check(localRanks - 1)
		if _, _, err := in.Read(nil); err != io.EOF {
			t.Errorf("after Close, Read gives %v", err)
		}
	}
}

// Both ends write between a Read and the use of its data, when a fragment that was freed too soon would be overwritten.
func TestFragmentsGoBackAndForth(t *testing.T) {
	first, last := pair(t, 2)
	ends := [2]*stream{first.Connect(1).(*stream), last.Connect(0).(*stream)}
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	var sent, got [2][]byte
	write := func(end int) {
		data := make([]byte, 33+random.IntN(1<<random.IntN(17)))
		source.Read(data)
		if way := random.IntN(3); way == 0 {
			if ends[end].HasRoom(len(data) - 32) {
				ends[end].Write([][]byte{data[:32], data[32:]})
				sent[end] = append(sent[end], data...)
			}
		} else if way == 1 {
			taken, _ := ends[end].Write([][]byte{data})
			sent[end] = append(sent[end], data[:taken]...)
		} else if frame := ends[end].Reserve(32, len(data)-32, false); frame != nil {
			ends[end].Fill(frame, data)
			ends[end].Commit(frame)
			sent[end] = append(sent[end], data...)
		}
	}
	for step := range 4000 {
		end := random.IntN(2)
		data, _, _ := ends[end].Read(nil)
		if step/500%2 == end || step%4 == 0 { // the traffic leans one way, then the other
			write(end)
		}
		got[1-end] = append(got[1-end], data...)
	}
	free := 0
	for end, s := range ends {
		for data, more, _ := s.Read(nil); more; data, more, _ = s.Read(nil) {
			got[1-end] = append(got[1-end], data...)
		}
		free += len(s.fragments.free)
		if !bytes.Equal(got[1-end], sent[1-end]) {
			t.Errorf("end %d: the bytes differ", end)
		}
		if s.out.at.bytes == 0 {
			t.Errorf("end %d never ran out of fragments", end)
		}
	}
	if want := first.shape.pairBytes() / fragmentBytes; free != want || want == 0 {
		t.Errorf("%d fragments are free, of %d", free, want)
	}
}

func TestCellCountWraps(t *testing.T) {
	first, last := pair(t, 2)
	in, out := first.Connect(1).(*stream), last.Connect(0).(*stream)
	start := position{cells: 1<<(64-countShift) - 100}
	in.in.at, in.in.known, out.out.at, out.out.known = start, start, start, start
	in.in.freed.Store(uint64(start.cells) << 32)
	for i := range byte(200) {
		if data, _, _ := in.Read(nil); data != nil {
			t.Fatalf("before write %d, read %v", i, data)
		}
		out.Write([][]byte{{i}})
		if data, _, _ := in.Read(nil); !bytes.Equal(data, []byte{i}) {
			t.Fatalf("write %d: read %v", i, data)
		}
	}
}

func TestHasRoomPromisesAWholeWrite(t *testing.T) {
	for _, short := range []int{0, 40, 61} { // frames that use up cells first
		first, last := pair(t, 2)
		in, out := first.Connect(1).(*stream), last.Connect(0).(*stream)
		want := 0
		for range short {
			n, _ := out.Write([][]byte{{1}})
			want += n
		}
		for frame := make([]byte, 32+100<<10); out.HasRoom(100<<10) && want < 1<<24; {
			out.Write([][]byte{frame[:32], frame[32:]})
			want += len(frame)
		}
		got := 0
		for data, more, _ := in.Read(nil); more; data, more, _ = in.Read(nil) {
			got += len(data)
		}
		if got != want || short == 0 && got == 0 {
			t.Errorf("after %d short frames, %d bytes were taken and %d arrived", short, want, got)
		}
	}
}

func TestReadRestPassesAllOrNothing(t *testing.T) {
	first, last := pair(t, 2)
	in, out := first.Connect(1).(*stream), last.Connect(0).(*stream)
	source, fragments := rand.NewChaCha8([32]byte{2}), len(in.fragments.free)+len(out.fragments.free)
	for turn := range 60 { // the later ones have run out of fragments
		head, body := []byte{byte(turn)}, make([]byte, 3*leastPiece+turn*100)
		source.Read(body)
		out.Write([][]byte{head, body[:2*leastPiece]})
		in.Peek(1)
		got := make([]byte, len(body))
		if in.ReadRest(got, 1) || in.ReadRest(got[:leastPiece+1], 1) {
			t.Fatalf("turn %d: it has taken a body that is not all there, or is too long", turn)
		}
		out.Write([][]byte{body[2*leastPiece:]})
		clear(got)
		if !bytes.Equal(in.Peek(1), head) || !in.ReadRest(got, 1) || !bytes.Equal(got, body) || in.Peek(1) != nil {
			t.Fatalf("turn %d: the frame differs", turn)
		}
	}
	if len(in.fragments.free) != fragments {
		t.Errorf("the reader has %d fragments, of %d", len(in.fragments.free), fragments)
	}
}

func TestRepeatedBurstsAreAnnounced(t *testing.T) {
	first, last := pair(t, 2)
	in, out := first.Connect(1).(*stream), last.Connect(0).(*stream)
	// The fifth burst is shorter than announced.
	for turn, burst := range []struct{ frames, followers int }{{8, 0}, {8, 0}, {8, 7}, {8, 7}, {1, 7}, {8, 0}, {1, 0}, {16, 0}, {16, 0}, {16, 15}} {
		last.Ready(nil)
		for i := range burst.frames {
			frame := out.Reserve(1, 1, true)
			frame[0], frame[1] = byte(turn), byte(i)
			out.Commit(frame)
		}
		for i := range burst.frames {
			followers := int(in.in.cell().word.Load() >> followersShift & mostFollowers)
			if data, _, _ := in.Read(nil); followers != burst.followers || !bytes.Equal(data, []byte{byte(turn), byte(i)}) {
				t.Errorf("burst %d: frame %d is %v with %d followers; want %d", turn, i, data, followers, burst.followers)
			}
			burst.followers = 0
		}
	}
}
