package object

import (
	"context"
	"reflect"
	"sync"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/dtype"
)

// Allreduce merges the x of all ranks, and returns the result on each. merge must be
// associative; it is applied in rank order, up a binomial tree. It gets copies, so it may
// change and return left, and x stays as it is. If left is a map, it is never nil.
// merge runs on another goroutine. If it panics or calls [runtime.Goexit], every rank gets an error.
//
// A rank holds two values at once beside x, whatever the number of ranks.
func Allreduce[T any](ctx context.Context, c *coll.Comm, x T, merge func(left, right T) T, opts ...coll.Option) (result T, err error) {
	k := begin[T](ctx, c, "Allreduce", opts)
	if merge == nil {
		k.fail(fault.BadArgument("merge is nil"))
	}
	data := k.encode("x", x)
	if err := k.agree(); err != nil {
		return result, err
	}
	data, err = k.reduce(data, merge)
	if err != nil {
		return result, err
	}
	if err := k.agree(); err != nil {
		return result, err
	}
	data, err = coll.BcastSlice(ctx, c, data, 0, opts...)
	if err != nil {
		return result, err
	}
	return k.decode(data, 0)
}

// reduce returns the encoded result on rank 0. A rank that fails sends nothing up, and says why at the next agree.
func (k *call[T]) reduce(own []byte, merge func(left, right T) T) ([]byte, error) {
	rank, size := k.c.Rank(), k.c.Size()
	var partial T
	merged := false // partial has replaced own
	encoded := func() []byte {
		if merged {
			return k.encode("the result of merge", partial)
		}
		return own
	}
	for distance := 1; distance < size; distance *= 2 {
		from, to := coll.ProcNull, coll.ProcNull
		var outgoing []byte
		switch rank % (2 * distance) {
		case distance:
			to = rank - distance
			outgoing = encoded()
		case 0:
			if rank+distance < size {
				from = rank + distance
			}
		}
		incoming, err := k.shift(from, outgoing, to)
		if err != nil {
			return nil, err
		}
		if len(incoming) > 0 && k.err == nil {
			k.fail(guardMerge(func() (err error) {
				if !merged {
					partial, err = decode[T](own)
					if err != nil {
						return err
					}
					own = nil
					merged = true
				}
				right, err := decode[T](incoming)
				if err == nil {
					partial = merge(writable(partial), right)
				}
				return err
			}))
		}
	}
	if rank != 0 {
		return nil, nil
	}
	return encoded(), nil
}

// writable replaces a nil map with an empty one.
func writable[T any](x T) T {
	if v := reflect.ValueOf(&x).Elem(); v.Kind() == reflect.Map && v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	return x
}

// guardMerge is guard on a goroutine of its own, so that this one can tell the other ranks of a runtime.Goexit too.
func guardMerge(f func() error) error {
	err := fault.Interruption(nil)
	var running sync.WaitGroup
	running.Go(func() { err = guard(f) })
	running.Wait()
	return err
}

// shift is one level of the tree. As a collective it cannot meet the user's messages.
func (k *call[T]) shift(from int, outgoing []byte, to int) ([]byte, error) {
	length := []int64{0}
	if err := exchange(k, length, from, []int64{int64(len(outgoing))}, to); err != nil {
		return nil, err
	}
	incoming := make([]byte, length[0])
	return incoming, exchange(k, incoming, from, outgoing, to)
}

func exchange[T, E any](k *call[T], dst []E, from int, src []E, to int) error {
	dsts, srcs := []dtype.View[E]{dtype.Slice(dst)}, []dtype.View[E]{dtype.Slice(src)}
	return coll.PlanNeighborAlltoallv(k.c, dsts, []int{from}, srcs, []int{to}, k.auxiliary()...).Run(k.ctx)
}
