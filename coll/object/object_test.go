package object_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
)

type rankFunc = func(context.Context, *coll.Comm) error

func run(t *testing.T, n int, rank rankFunc) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // no test expects to reach it
	defer cancel()
	if err := coll.Run(ctx, n, rank); err != nil {
		t.Errorf("%d ranks: %v", n, err)
	}
}

// is returns a check of a call's results.
func is[T any](want T) func(T, error) error {
	return func(got T, err error) error {
		if err != nil || !reflect.DeepEqual(got, want) {
			return fmt.Errorf("got %#v, %v; want %#v", got, err, want)
		}
		return nil
	}
}

type record struct {
	Name   string
	Counts map[string]int
	Next   *record
}

func recordOf(from, to int) record {
	return record{strings.Repeat("x", from*1000+to), map[string]int{"from": from, "to": to}, &record{Name: fmt.Sprint(from)}}
}

func each[T any](n int, at func(int) T) (all []T) {
	for i := range n {
		all = append(all, at(i))
	}
	return all
}

func TestCollectives(t *testing.T) {
	for _, p := range []int{1, 2, 3, 5, 8, 13} {
		run(t, p, func(ctx context.Context, c *coll.Comm) error {
			me, root := c.Rank(), p/2
			outgoing, all := each(p, func(to int) record { return recordOf(me, to) }), each(p, func(from int) record { return recordOf(from, 0) })
			gathered := map[bool][]record{true: all}[me == root]
			concatenate := func(left, right []string) []string {
				left[0] = strings.Join(append(left, right...), "")
				return left[:1]
			}
			mine := []string{fmt.Sprint(me, ",")}
			return errors.Join(
				is(recordOf(root, 0))(object.Bcast(ctx, c, outgoing[0], root)),
				is(recordOf(root, me))(object.Scatter(ctx, c, outgoing, root)),
				is(gathered)(object.Gather(ctx, c, outgoing[0], root)),
				is(all)(object.Allgather(ctx, c, outgoing[0], coll.WithAlgorithm(coll.Ring), coll.Label("all"))),
				is(each(p, func(from int) record { return recordOf(from, me) }))(object.Alltoall(ctx, c, outgoing)),
				is([]string{strings.Join(each(p, func(rank int) string { return fmt.Sprint(rank, ",") }), "")})(object.Allreduce(ctx, c, mine, concatenate)),
				is([]string{fmt.Sprint(me, ",")})(mine, nil),
			)
		})
	}
}

func TestRanksGetCopies(t *testing.T) {
	shared := map[string]int{"n": 1}
	run(t, 4, func(ctx context.Context, c *coll.Comm) error {
		mine, err := object.Bcast(ctx, c, shared, 0)
		mine["n"] += c.Rank()
		return errors.Join(err, coll.Barrier(ctx, c), is(1+c.Rank())(mine["n"], nil), is(1)(shared["n"], nil))
	})
}

// fussy cannot be encoded if it is 2, and panics if it is 3.
type fussy int

func (f fussy) MarshalBinary() ([]byte, error) {
	if f == 3 {
		panic("three")
	}
	return []byte{byte(f)}, map[fussy]error{2: errors.New("two")}[f]
}

func (f *fussy) UnmarshalBinary(data []byte) error {
	*f = fussy(data[0])
	return map[fussy]error{9: errors.New("nine")}[*f]
}

func failure[T any](_ T, err error) error { return err }

func TestEveryRankGetsTheError(t *testing.T) {
	loop, nest := &record{}, map[string]any{}
	loop.Next, nest["self"] = loop, nest
	var deep *record
	for range 60_000 {
		deep = &record{Next: deep}
	}
	on := func(c *coll.Comm, rank int, x fussy) fussy { return map[int]fussy{rank: x}[c.Rank()] }
	add := func(left, right fussy) fussy { return left + right }
	for _, test := range []struct {
		kind error
		text string
		call rankFunc
	}{
		{coll.ErrArgument, "rank 3: object.Gather of object_test.fussy, root 0: bad argument: x cannot be encoded: two", func(ctx context.Context, c *coll.Comm) error {
			return failure(object.Gather(ctx, c, on(c, 3, 2), 0))
		}},
		{coll.ErrArgument, "panic: three", func(ctx context.Context, c *coll.Comm) error { return failure(object.Allgather(ctx, c, on(c, 1, 3))) }},
		{coll.ErrArgument, "xs[2] cannot be encoded", func(ctx context.Context, c *coll.Comm) error {
			return failure(object.Scatter(ctx, c, []fussy{0, 1, 2, 0, 0}, 4))
		}},
		{coll.ErrArgument, "xs has 1 entries", func(ctx context.Context, c *coll.Comm) error { return failure(object.Alltoall(ctx, c, []int{1})) }},
		{coll.ErrArgument, "root is 5", func(ctx context.Context, c *coll.Comm) error { return failure(object.Bcast(ctx, c, 1, 5)) }},
		{coll.ErrArgument, "chan int", func(ctx context.Context, c *coll.Comm) error { return failure(object.Bcast(ctx, c, make(chan int), 2)) }},
		{coll.ErrArgument, "contains itself", func(ctx context.Context, c *coll.Comm) error { return failure(object.Bcast(ctx, c, loop, 2)) }},
		{coll.ErrArgument, "contains itself", func(ctx context.Context, c *coll.Comm) error { return failure(object.Bcast(ctx, c, nest, 2)) }},
		{coll.ErrArgument, "nested more than", func(ctx context.Context, c *coll.Comm) error { return failure(object.Bcast(ctx, c, deep, 2)) }},
		{coll.ErrArgument, "merge is nil", func(ctx context.Context, c *coll.Comm) error { return failure(object.Allreduce(ctx, c, 1, nil)) }},
		{coll.ErrArgument, "the result of merge cannot be encoded", func(ctx context.Context, c *coll.Comm) error {
			return failure(object.Allreduce(ctx, c, on(c, 2, 1)+on(c, 3, 1), add))
		}},
		{coll.ErrArgument, "cannot be decoded: nine", func(ctx context.Context, c *coll.Comm) error {
			return failure(object.Allreduce(ctx, c, on(c, 3, 9), add))
		}},
		{nil, "rank 2: object.Allreduce of int: panic: on purpose", func(ctx context.Context, c *coll.Comm) error {
			return failure(object.Allreduce(ctx, c, c.Rank(), func(left, right int) int {
				if right == 3 {
					panic("on purpose")
				}
				return left
			}))
		}},
		{coll.ErrMismatch, "rank 3: object.Bcast of map[string]int64, root 0; rank 0: object.Bcast of map[string]int, root 0", func(ctx context.Context, c *coll.Comm) error {
			if c.Rank() == 3 {
				return failure(object.Bcast(ctx, c, map[string]int64{}, 0))
			}
			return failure(object.Bcast(ctx, c, map[string]int{}, 0))
		}},
		{coll.ErrMismatch, "rank 4: object.Bcast of int, root 1", func(ctx context.Context, c *coll.Comm) error { return failure(object.Bcast(ctx, c, 1, c.Rank()/4)) }},
	} {
		run(t, 5, func(ctx context.Context, c *coll.Comm) error {
			return errors.Join(isError(test.call(ctx, c), test.kind, test.text), is(7)(object.Bcast(ctx, c, 7, 0)))
		})
	}
}

func isError(err, kind error, text string) error {
	if e, ok := errors.AsType[*coll.Error](err); !ok || len(e.Ranks) == 0 || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		return fmt.Errorf("got %v; want %v with %q", err, kind, text)
	}
	return nil
}

func TestReceiverGetsTheError(t *testing.T) {
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 0 {
			return errors.Join(isError(object.Send(ctx, c, fussy(2), 1, 0), coll.ErrArgument, "two"), object.Send(ctx, c, "text", 1, 0), coll.Send(ctx, c, []byte("{}"), 1, 0))
		}
		receive := func() error { _, _, err := object.Recv[fussy](ctx, c, 0, 0); return err }
		return errors.Join(
			isError(receive(), coll.ErrArgument, "rank 0: object.Send of object_test.fussy"),
			isError(receive(), coll.ErrMismatch, "rank 0: object.Send of string"),
			isError(receive(), coll.ErrMismatch, "not from object.Send"),
		)
	})
}
