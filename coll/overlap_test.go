package coll_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

// The blocks are parts of a matrix's columns and rows. Few are compared in pairs, and many are listed.
func TestOverlapAmongManyViews(t *testing.T) {
	const rows = 5
	rng, verdicts := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	run(t, 1, func(_ context.Context, c *coll.Comm) error {
		for trial := range 600 {
			blocks := []int{2, 10, 40, 150}[trial%4]
			width := 2 * blocks
			matrix, columns, intruder := make([]int16, (rows+1)*width), rng.Perm(width), rng.IntN(width)
			var views [2][]dtype.View[int16] // dsts and srcs
			uses := [2][]int{make([]int, len(matrix)), make([]int, len(matrix))}
			for i, column := range columns {
				first, n, stride := column, rng.IntN(rows+1), width
				if i == intruder {
					first, n, stride = rng.IntN(len(matrix)-width-1), 2, []int{1, width}[rng.IntN(2)]
				}
				views[i%2] = append(views[i%2], dtype.NewView(matrix, first, 1, dtype.Vector(n, 1, stride, dtype.Elem())))
				for j := range n {
					uses[i%2][first+j*stride]++
				}
			}
			want := false
			for at, writes := range uses[0] {
				want = want || writes > 0 && writes+uses[1][at] > 1
			}
			verdicts[want]++
			ranks := make([]int, blocks)
			if err := coll.PlanNeighborAlltoallv(c, views[0], ranks, views[1], ranks).Err(); errors.Is(err, coll.ErrArgument) != want {
				return fmt.Errorf("trial %d, of %d blocks: got %v, though an overlap is %v", trial, blocks, err, want)
			}
		}
		return nil
	})
	if min(verdicts[false], verdicts[true]) < 100 {
		t.Errorf("the trials are one-sided: %v", verdicts)
	}
}
