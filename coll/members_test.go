package coll

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/failure"
)

func TestIndexOfFindsEveryMember(t *testing.T) {
	const world = 20
	random := rand.New(rand.NewPCG(1, 0))
	for trial := range 300 {
		ranks := random.Perm(world)[:1+random.IntN(world)]
		if trial%2 == 0 {
			slices.Sort(ranks)
		}
		members := make([]failure.Address, len(ranks))
		for i, rank := range ranks {
			members[i].Rank = rank
		}
		index := indexOf(members)
		for rank := -1; rank <= world; rank++ {
			if got, want := index(rank), slices.Index(ranks, rank); got < 0 || got >= len(ranks) || want >= 0 && got != want {
				t.Fatalf("rank %d of %v is member %d", rank, ranks, got)
			}
		}
	}
}
