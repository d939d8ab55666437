package object_test

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand"
	"net/netip"
	"reflect"
	"sync"
	"testing"
	"testing/quick"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
	"github.com/allfold/allfold/kernels"
)

// everyCall passes x through each call on two ranks, and has check judge what each returns.
func everyCall[T any](t *testing.T, x T, check func(T, error) error) {
	t.Helper()
	last := func(xs []T, err error) (T, error) {
		if err != nil {
			return *new(T), err
		}
		return xs[1], nil
	}
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		_ = object.Send(ctx, c, x, 1-c.Rank(), 7) // the receiver gets its error too
		got, _, err := object.Recv[T](ctx, c, 1-c.Rank(), 7)
		errs := []error{
			check(got, err),
			check(object.Bcast(ctx, c, x, 1)),
			check(object.Scatter(ctx, c, []T{x, x}, 0)),
			check(last(object.Allgather(ctx, c, x))),
			check(last(object.Alltoall(ctx, c, []T{x, x}))),
			check(object.Allreduce(ctx, c, x, func(_, right T) T { return right })),
		}
		if all, err := object.Gather(ctx, c, x, 0); c.Rank() == 0 || err != nil {
			errs = append(errs, check(last(all, err)))
		}
		return errors.Join(errs...)
	})
}

func arrives[T any](t *testing.T, x T) {
	t.Helper()
	everyCall(t, x, is(x))
}

func isRefused[T any](t *testing.T, x T, text string) {
	t.Helper()
	everyCall(t, x, func(_ T, err error) error { return isError(err, coll.ErrArgument, text) })
}

type settings struct {
	Verbose *bool
	Rate    *float64
	Name    **string
	List    []int
	Table   map[string]*int
	Any     any
	Hook    func()
	Done    chan int
	mu      sync.Mutex
}

type inner struct{ Depth int }

type outer struct {
	inner
	*record
}

// stamped has the marshaller of its Time, which knows nothing of Name.
type stamped struct {
	time.Time
	Name string
}

type amount struct {
	*big.Int
	Unit string
}

// boxed has a marshaller that panics on the zero value.
type boxed struct{ p *byte }

func (b boxed) MarshalBinary() ([]byte, error) { return []byte{*b.p}, nil }

func (b *boxed) UnmarshalBinary(data []byte) error {
	b.p = new(data[0])
	return nil
}

func init() {
	gob.Register(record{})
	gob.Register(boxed{})
	gob.Register([]any{})
	gob.Register(map[string]any{})
}

func TestValuesArriveAsSent(t *testing.T) {
	arrives(t, &settings{Verbose: new(false), Rate: new(0.0), Name: new(new(""))})
	arrives(t, &settings{Name: new(*string), List: []int{}, Table: map[string]*int{}, Any: 0})
	arrives(t, &settings{Table: map[string]*int{"nil": nil, "zero": new(0)}})
	arrives(t, "")
	arrives(t, struct{}{})
	arrives(t, []int{})
	arrives(t, []int(nil))
	arrives(t, map[string]int(nil))
	arrives(t, [][]byte{nil, {}, {1}})
	arrives(t, []*record{nil, {}})
	arrives(t, [3]int{math.MinInt, -1, math.MaxInt})
	arrives[*record](t, nil)
	arrives(t, new(*int))
	arrives[any](t, nil)
	arrives(t, []any{nil, 0, "", int8(1), recordOf(1, 2), &record{}, (*record)(nil), record{}, []any{}, boxed{new(byte(7))}})
	arrives(t, outer{inner{3}, &record{Name: "embedded"}})
	arrives(t, stamped{time.Unix(1e9, 0).UTC(), "kept"})
	arrives(t, []amount{{big.NewInt(5), "kg"}, {nil, "m"}})
	arrives(t, []boxed{{}, {new(byte(0))}})
	arrives(t, netip.MustParseAddr("192.0.2.1"))
	arrives(t, *big.NewInt(-5))
	var long *record
	for range 5000 {
		long = &record{Next: long}
	}
	arrives(t, long)
}

func TestRandomValuesArriveAsSent(t *testing.T) {
	type leaf struct {
		B  *bool
		I  int
		U  uintptr
		S  string
		C  complex64
		A  [2]int16
		Us []uint32
	}
	type tree struct {
		Leaves map[string][]*leaf
		ByPair map[[2]uint8]**float32
	}
	random := rand.New(rand.NewSource(1))
	for range 20 {
		v, _ := quick.Value(reflect.TypeFor[tree](), random)
		arrives(t, v.Interface().(tree))
	}
}

func TestFloatsKeepTheirBits(t *testing.T) {
	type floats struct {
		Zero       float64
		Signalling float32
	}
	const signalling = 0x7fa00001
	everyCall(t, floats{math.Copysign(0, -1), math.Float32frombits(signalling)}, func(got floats, err error) error {
		if err != nil || !math.Signbit(got.Zero) || math.Float32bits(got.Signalling) != signalling {
			return fmt.Errorf("got %v and %#x, %v", got.Zero, math.Float32bits(got.Signalling), err)
		}
		return nil
	})
}

func TestHalvesAndExactSumsArrive(t *testing.T) {
	type model struct {
		Weights []kernels.Float16
		Scale   kernels.BFloat16
		Bias    *kernels.Float16
		Loss    kernels.Exact
	}
	var m model
	for _, x := range []float64{0, math.Copysign(0, -1), 0x1p-24, -65504, math.Inf(1), math.NaN()} {
		m.Weights = append(m.Weights, kernels.NewFloat16(float32(x)))
	}
	m.Scale, m.Bias = kernels.NewBFloat16(3e38), new(kernels.Float16)
	arrives(t, m)
	m.Loss.Add(1e300, 0.5, -1e300)
	everyCall(t, m, func(got model, err error) error {
		return errors.Join(is(m.Weights)(got.Weights, err), is(0.5)(got.Loss.Float64(), nil))
	})
}

func TestWhatCannotArriveIsRefused(t *testing.T) {
	type partly struct {
		Shown  int
		hidden float64
	}
	locked := new(settings)
	locked.mu.Lock()
	isRefused(t, &settings{Hook: func() {}}, "field Hook of object_test.settings: a func() can be sent only if it is nil")
	isRefused(t, []*settings{{Done: make(chan int)}}, "field Done of object_test.settings")
	isRefused(t, locked, "field mu of object_test.settings is unexported")
	isRefused(t, partly{1, 2}, "field hidden of object_test.partly is unexported")
	isRefused(t, map[int]partly{1: {hidden: math.Copysign(0, -1)}}, "field hidden")
	isRefused[any](t, inner{1}, "not registered")
	isRefused(t, map[fussyKey]int{{1}: 1, {2}: 2}, "have arrived equal")
}

// fussyKey has a marshaller that forgets its value.
type fussyKey struct{ n int }

func (fussyKey) MarshalBinary() ([]byte, error) { return nil, nil }
func (*fussyKey) UnmarshalBinary([]byte) error  { return nil }

func TestPointerIsReceivedAsItsValue(t *testing.T) {
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		if c.Rank() == 0 {
			return errors.Join(object.Send(ctx, c, &inner{4}, 1, 0), object.Send[*inner](ctx, c, nil, 1, 0))
		}
		got, status, err := object.Recv[inner](ctx, c, coll.AnySource, coll.AnyTag)
		_, _, refusal := object.Recv[inner](ctx, c, 0, 0)
		return errors.Join(is(inner{4})(got, err), is(coll.Status{Len: 1})(status, nil), isError(refusal, coll.ErrArgument, "nil pointer"))
	})
}

func TestMergeMayWriteToANilMap(t *testing.T) {
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		mine := []map[string]int{nil, {"n": 1}}[c.Rank()]
		return is(map[string]int{"n": 1})(object.Allreduce(ctx, c, mine, func(left, right map[string]int) map[string]int {
			left["n"] += right["n"]
			return left
		}))
	})
}
