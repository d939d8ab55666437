package neighbor

import (
	"cmp"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A Subdomain is one rank's block of a grid. It has been checked.
type Subdomain struct {
	Sizes []int // with the ghost layers
	Width int
	// By axis: the ranks along it, and whether it wraps round.
	Dims     []int
	Periodic []bool
	// Goroutines says that a receiver reads a message where it lies.
	Goroutines bool
	// Neighbor returns the member that is -1, 0 or 1 steps away along each axis, or a negative number.
	Neighbor func(steps []int) int
}

// A Halo fills a subdomain's ghost layers. All faces, edges and corners leave at once, in one
// message for each neighbour. A periodic axis with one rank needs none: it wraps round in place.
type Halo[T any] struct {
	Exchange
	data         []T
	outgoing     []packedPanel[T] // of the Exchange's Sends,
	incoming     []packedPanel[T] // and of its Receives
	inner, outer []wrap           // of the interior, and of what has arrived
}

// A packing is the boxes of one message.
type packing struct {
	member, n int
	shape     uint64
	panels    []panel
}

// NewHalo plans the exchange. e is the Element of T.
func NewHalo[T any](batch *progress.Batch, e *buffer.Element, data []T, s Subdomain) *Halo[T] {
	h := &Halo[T]{Exchange: Exchange{Batch: batch}, data: data}
	if s.Width == 0 {
		return h
	}
	strides := make([]int, len(s.Sizes))
	for axis, stride := len(strides)-1, 1; axis >= 0; axis-- {
		strides[axis], stride = stride, stride*s.Sizes[axis]
	}
	var outgoing, incoming packings
	steps := make([]int, len(s.Sizes))
	h.inner = s.wraps(nil, s.box(steps, 0), strides)
	// A neighbour's boundary in one direction is this rank's ghost in the opposite one, so both ends list them alike.
	s.directions(steps, 0, func() {
		if member := s.Neighbor(steps); member >= 0 {
			outgoing.add(member, s.box(steps, 0), strides)
		}
		opposite := make([]int, len(steps))
		for axis, step := range steps {
			opposite[axis] = -step
		}
		if member := s.Neighbor(opposite); member >= 0 {
			ghost := s.box(opposite, s.Width)
			incoming.add(member, ghost, strides)
			h.outer = s.wraps(h.outer, ghost, strides)
		}
	})
	h.outgoing, h.Sends = blocksOf(e, data, outgoing.list, s.Goroutines)
	h.incoming, h.Receives = blocksOf(e, data, incoming.list, s.Goroutines)
	return h
}

// directions calls visit with steps set to each direction in which there can be another rank.
func (s *Subdomain) directions(steps []int, axis int, visit func()) {
	switch {
	case axis == len(steps):
		if slices.ContainsFunc(steps, func(step int) bool { return step != 0 }) {
			visit()
		}
	case s.Dims[axis] == 1:
		s.directions(steps, axis+1, visit)
	default:
		for steps[axis] = -1; steps[axis] <= 1; steps[axis]++ {
			s.directions(steps, axis+1, visit)
		}
	}
}

// box returns the interior's boundary in a direction, moved outwards by so much.
func (s *Subdomain) box(steps []int, outwards int) box {
	b, w := make(box, len(steps)), s.Width
	for axis, step := range steps {
		switch step {
		case -1:
			b[axis] = span{w - outwards, w}
		case 0:
			b[axis] = span{w, s.Sizes[axis] - 2*w}
		case 1:
			b[axis] = span{s.Sizes[axis] - 2*w + outwards, w}
		}
	}
	return b
}

// wraps appends a wrap of b for each periodic axis that has one rank. Each covers
// the ghosts of those before it, which fills the corners. The last axis is first, while the box is smallest.
func (s *Subdomain) wraps(all []wrap, b box, strides []int) []wrap {
	for axis, stride := range slices.Backward(strides) {
		if s.Dims[axis] == 1 && s.Periodic[axis] {
			all = append(all, wrap{b.with(axis, span{0, s.Width}).panels(nil, strides), s.Width * stride, b[axis].count * stride})
			b = b.with(axis, span{0, s.Sizes[axis]})
		}
	}
	return all
}

type packings struct {
	list  []packing
	index map[int]int // by member
}

func (all *packings) add(member int, b box, strides []int) {
	i, known := all.index[member]
	if !known {
		if all.index == nil {
			all.index = map[int]int{}
		}
		i = len(all.list)
		all.index[member] = i
		all.list = append(all.list, packing{member: member})
	}
	p := &all.list[i]
	p.n += b.volume()
	p.panels = b.panels(p.panels, strides)
	for _, s := range b {
		p.shape = call.Mix(p.shape, uint64(s.count))
	}
}

// blocksOf returns the messages, and the panels of those that are packed, in the order of memory.
// The two faces of the last axis share their cache lines, which are then fetched once.
func blocksOf[T any](e *buffer.Element, data []T, messages []packing, goroutines bool) (panels []packedPanel[T], blocks []Block) {
	for _, m := range messages {
		block := Block{Member: m.member, Shape: shapeOf(m.shape)}
		if view, ok := viewOf(data, m.panels, e.Size, goroutines); ok {
			block.Data = buffer.OfView(e, view)
		} else {
			packed := make([]T, m.n)
			block.Data = buffer.OfSlice(e, packed)
			for _, p := range m.panels {
				n := p.rows * p.n
				panels = append(panels, packedPanel[T]{p, packed[:n]})
				packed = packed[n:]
			}
		}
		blocks = append(blocks, block)
	}
	slices.SortFunc(panels, func(a, b packedPanel[T]) int { return cmp.Compare(a.at, b.at) })
	return panels, blocks
}

// Advance begins the exchange, or goes on with it. It returns a progress.Pause until that has ended.
func (h *Halo[T]) Advance(job *call.Job, _ progress.Effort) error {
	if !h.posted {
		pack(h.data, h.outgoing)
		h.post(job)
		wrapAround(h.data, h.inner)
	}
	if err := h.wait(); err != nil {
		return err
	}
	unpack(h.data, h.incoming)
	wrapAround(h.data, h.outer)
	return nil
}
