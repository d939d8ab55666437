package shm

// A core that has just read a line can write it at once, whereas a ring's line must first come back from its reader.
// Between cores that share no cache, that halves the time of a message. So two processes have some fragments, which
// go with their data: the reader keeps a fragment, and writes its own next data there. Nothing returns them.
// Traffic in one direction soon has none left, and uses the ring.

// A fragment holds a piece of a long write, or a whole frame. Only the longest frames touch its last page.
const mostPiece, fragmentBytes = 2 * leastPiece, mostPiece + page

// fragments are those of two processes, as one of them sees them.
type fragments struct {
	memory []byte
	free   []uint8 // the numbers of those that this process may write, in the order that it has read them

	held    uint8 // the last to arrive, while its data is in use
	holding bool
}

// newFragments gives the lower of the two ranks the first half.
func newFragments(memory []byte, lower bool) fragments {
	count := len(memory) / fragmentBytes
	f := fragments{memory: memory, free: make([]uint8, 0, count)}
	for number := range count {
		if (number < count/2) == lower {
			f.free = append(f.free, uint8(number))
		}
	}
	return f
}

func (f *fragments) at(number uint8) []byte {
	return f.memory[int(number)*fragmentBytes:][:fragmentBytes]
}

// take returns the free fragment that is likeliest to be in this core's cache.
func (f *fragments) take() (number uint8) {
	number, f.free = f.free[len(f.free)-1], f.free[:len(f.free)-1]
	return number
}

func (f *fragments) hold(number uint8) { f.held, f.holding = number, true }

func (f *fragments) release() {
	if f.holding {
		f.free, f.holding = append(f.free, f.held), false
	}
}
