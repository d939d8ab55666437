package coll_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

// Each rank of a ring fills its two ghost cells from its neighbours, in every step.
func ExampleGroup() {
	err := coll.Run(context.Background(), 3, func(ctx context.Context, c *coll.Comm) error {
		const leftward, rightward = 0, 1
		left, right := (c.Rank()+c.Size()-1)%c.Size(), (c.Rank()+1)%c.Size()
		cells := []int{0, 10 * c.Rank(), 10*c.Rank() + 1, 0}
		cell := func(i int) dtype.View[int] { return dtype.Slice(cells[i : i+1]) }
		halo := coll.Group(
			coll.PlanRecv(c, cell(0), left, rightward),
			coll.PlanRecv(c, cell(3), right, leftward),
			coll.PlanSend(c, cell(1), left, leftward),
			coll.PlanSend(c, cell(2), right, rightward),
		)
		for range 2 {
			if err := halo.Run(ctx); err != nil {
				return err
			}
			if c.Rank() == 1 {
				fmt.Println(cells)
			}
			cells[1] += 100
			cells[2] += 100
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// [1 10 11 20]
	// [101 110 111 120]
}

// Rank 0 takes its workers' results in whatever order they come.
func ExampleWaitAny() {
	err := coll.Run(context.Background(), 4, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() > 0 {
			return coll.Send(ctx, c, []int{c.Rank() * c.Rank()}, 0, 0)
		}
		results, requests := make([]int, c.Size()), make([]*coll.Request, c.Size())
		for worker := 1; worker < c.Size(); worker++ {
			requests[worker] = coll.PlanRecv(c, dtype.Slice(results[worker:worker+1]), worker, 0).Start(ctx)
		}
		total := 0
		for {
			worker, err := coll.WaitAny(requests...)
			if err != nil {
				return err
			}
			if worker < 0 {
				fmt.Println(total)
				return nil
			}
			total += results[worker]
			requests[worker] = nil // or WaitAny would return it again
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 14
}

// The tag tells the receiver which type to expect, and the length how much room to make.
func ExampleProbe() {
	const text, numbers = 1, 2
	err := coll.Run(context.Background(), 2, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 1 {
			return errors.Join(coll.Send(ctx, c, []byte("loss"), 0, text), coll.Send(ctx, c, []float64{0.5, 0.25}, 0, numbers))
		}
		for range 2 {
			status, err := coll.Probe(ctx, c, coll.AnySource, coll.AnyTag)
			if err != nil {
				return err
			}
			switch status.Tag {
			case text:
				name := make([]byte, status.Len)
				_, err = coll.Recv(ctx, c, name, status.Source, text)
				fmt.Println(string(name))
			case numbers:
				values := make([]float64, status.Len)
				_, err = coll.Recv(ctx, c, values, status.Source, numbers)
				fmt.Println(values)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// loss
	// [0.5 0.25]
}

// Rank 0 collects messages whose lengths it does not know.
func ExampleRecvAppend() {
	err := coll.Run(context.Background(), 4, func(ctx context.Context, c *coll.Comm) (err error) {
		if c.Rank() > 0 {
			return coll.Send(ctx, c, slices.Repeat([]int{c.Rank()}, c.Rank()), 0, 0)
		}
		var all []int
		for from := 1; from < c.Size(); from++ {
			all, _, err = coll.RecvAppend(ctx, c, all, from, 0)
			if err != nil {
				return err
			}
		}
		fmt.Println(all)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [1 2 2 3 3 3]
}
