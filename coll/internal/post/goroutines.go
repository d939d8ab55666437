package post

import "runtime"

// Goroutines is the Network of ranks that share a process.
type Goroutines []*Endpoint

// NewGoroutines connects n ranks.
func NewGoroutines(n int) Goroutines {
	g := make(Goroutines, n)
	crowded := n > min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	for rank := range g {
		g[rank] = &Endpoint{Rank: rank, Network: g, Crowded: crowded}
	}
	return g
}

func (g Goroutines) Tell(rank int, n *Notice) { g[rank].Hear(n) }
func (Goroutines) Poll()                      {}
func (Goroutines) Yield()                     { runtime.Gosched() }
func (Goroutines) Asleep(bool)                {}
