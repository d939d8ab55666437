package coll

import (
	"context"
	"os"

	"github.com/allfold/allfold/coll/internal/config"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A WorldOption configures a world of ranks. All ranks must pass the same. The zero WorldOption changes nothing.
type WorldOption config.Option

// WithNodes overrides which ranks count as one node: those with equal entries.
// Collectives then use shared memory only within a node, and messages between nodes.
func WithNodes(nodeOfRank []int) WorldOption {
	nodes := append([]int{}, nodeOfRank...)
	return func(c *config.Config) { c.Nodes = nodes }
}

// A world is one rank's view of its job.
type world struct {
	*settings
	size    int
	tracing *tracing // of a process
	nodes   []int    // by rank; nil if all are on one
	engine  *progress.Engine
	fabric  fabric
}

// A fabric is what differs between goroutines and processes, beyond their progress.Network.
type fabric interface {
	// equip completes a new group. Goroutines share it, so one does that for all.
	equip(w *world, g *group)
	// attach completes a new communicator. All its members call it.
	attach(ctx context.Context, c *Comm)
	// formGroups is collective. It returns the formation of the candidates with the color of mine, or nil.
	formGroups(ctx context.Context, c *Comm, purpose string, mine candidate, inter bool) (*formation, error)
	// release follows the first Close of a communicator.
	release(*Comm) error
	// sharesAddressSpace reports whether ranks can read each other's Go memory, and so share their groups.
	sharesAddressSpace() bool
}

func configure(opts []WorldOption) (*config.Config, *settings, error) {
	cfg := &config.Config{Environ: os.Environ()}
	for _, option := range opts {
		if option != nil {
			option(cfg)
		}
	}
	s, err := readSettings(cfg.Environ)
	return cfg, s, err
}

func checkNodes(nodes []int, size int) error {
	if nodes != nil && len(nodes) != size {
		return entriesError("WithNodes", len(nodes), size)
	}
	return nil
}

func (w *world) nodeOf(rank int) int {
	if w.nodes == nil {
		return 0
	}
	return w.nodes[rank]
}

// worldMembers returns the members of the communicator that a world starts with.
func worldMembers(size int) []failure.Address {
	members := make([]failure.Address, size)
	for rank := range members {
		members[rank].Rank = rank
	}
	return members
}
