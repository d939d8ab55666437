package failure

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A network is processes of one communicator, whose notices arrive in any order that their links allow.
type network struct {
	*testing.T
	random  *rand.Rand
	states  []*State
	dead    []bool
	links   map[link][][]byte // nil stands for the end of the connection
	cut     map[link]bool
	silent  map[link]bool // those that a partition crosses, which end in a timeout
	busy    []link        // one entry for each thing on its way
	notices int
}

// A teller is an Engine that only sends notices.
type teller func(to int, n *Notice)

func (t teller) Tell(to int, n *Notice) { t(to, n) }
func (teller) Lock()                    {}
func (teller) Unlock()                  {}
func (teller) Check(int)                {}
func (teller) Connected(int) bool       { return true }
func (teller) Attend()                  {}
func (teller) Calls() []Call            { return nil }

// noWaiter is for tests that drive the protocols themselves.
type noWaiter struct{}

func (noWaiter) Changed()                                          {}
func (noWaiter) Await(time.Duration, <-chan struct{}, func() bool) { panic("nothing may wait") }

type link struct{ from, to int }

func newNetwork(t *testing.T, size, seed int) *network { return newSharingNetwork(t, size, seed, nil) }

// newSharingNetwork is of goroutines, unless shared is nil.
func newSharingNetwork(t *testing.T, size, seed int, shared *Shared) *network {
	n := &network{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), dead: make([]bool, size), links: map[link][][]byte{}, cut: map[link]bool{}, silent: map[link]bool{}}
	members := make([]Address, size)
	for rank := range members {
		members[rank].Rank = rank
		s := new(State)
		s.Open(&Detector{Rank: rank, Engine: teller(func(to int, notice *Notice) { n.send(link{rank, to}, notice) })}, 0, noWaiter{})
		s.SetGroup(members, Group{Member: rank, MemberOf: func(rank int) int { return rank }, Shared: shared})
		n.states = append(n.states, s)
	}
	return n
}

func (n *network) send(l link, notice *Notice) {
	text, err := json.Marshal(notice)
	n.notices++
	if err != nil {
		n.Fatal(err)
	}
	if n.dead[l.to] || n.silent[l] {
		n.hangUp(link{l.to, l.from})
	} else if !n.cut[l] {
		n.links[l], n.busy = append(n.links[l], text), append(n.busy, l)
	}
}

// hangUp ends one direction, and may lose the last notices on it.
func (n *network) hangUp(l link) {
	if !n.cut[l] {
		queue := n.links[l]
		n.cut[l], n.links[l], n.busy = true, append(queue[:n.random.IntN(len(queue)+1)], nil), append(n.busy, l)
	}
}

// kill shows only to the ranks that have had to do with the victim.
func (n *network) kill(victim int) {
	n.dead[victim] = true
	for rank := range n.states {
		_, heard := n.links[link{victim, rank}]
		if _, told := n.links[link{rank, victim}]; heard || told {
			n.hangUp(link{victim, rank})
		}
	}
}

// partition parts the ranks whose sides differ. As with kill, a rank notices only on the links that it uses.
func (n *network) partition(sides []int) {
	for from := range sides {
		for to := range sides {
			if sides[from] == sides[to] {
				continue
			}
			n.silent[link{from, to}] = true
			if _, used := n.links[link{from, to}]; used {
				n.hangUp(link{from, to})
				n.hangUp(link{to, from})
			}
		}
	}
}

// step delivers one thing, and reports whether there was any.
func (n *network) step() bool {
	if len(n.busy) == 0 {
		return false
	}
	i, last := n.random.IntN(len(n.busy)), len(n.busy)-1
	l := n.busy[i]
	n.busy[i], n.busy = n.busy[last], n.busy[:last]
	queue, s := n.links[l], n.states[l.to]
	if len(queue) == 0 || n.dead[l.to] {
		return true
	}
	n.links[l] = queue[1:]
	if queue[0] == nil {
		if n.silent[l] {
			s.detector.Suspect(l.from)
		}
		s.detector.Lose(l.from, "has died", true)
	} else {
		var notice Notice
		if err := json.Unmarshal(queue[0], &notice); err != nil {
			n.Fatal(err)
		}
		s.detector.Hear(&notice)
	}
	s.flood.informSuccessor()
	if s.agreement != nil {
		s.agreement.advance()
	}
	return true
}

func (n *network) steps(most int) {
	for range n.random.IntN(most) {
		n.step()
	}
}

// settle runs until nothing moves, with the inquiries of ranks that wait in Shrink.
func (n *network) settle() {
	for quiet := 0; quiet < 2; quiet++ {
		for n.step() {
			quiet = 0
		}
		for _, s := range n.living() {
			if a := s.agreement; a != nil && a.begun && a.decision == nil && !s.closed {
				a.inquire(true)
			}
		}
		if len(n.busy) > 0 {
			quiet = -1
		}
	}
}

func (n *network) living() []*State {
	return slices.DeleteFunc(slices.Clone(n.states), func(s *State) bool { return n.dead[s.member] })
}
