package kernels

import (
	"math"

	"github.com/allfold/allfold/dtype"
)

// Aggregate lifts the elements of x and combines them, grouped as in [Total]. Of no elements it is a's identity.
//
// The bits depend on the elements and their positions, and never on the instruction set, the layout or the
// number of workers. With a built-in aggregator and one worker it allocates nothing.
func Aggregate[T, A any](x []T, a Aggregator[T, A], opts ...Option) (result A, err error) {
	switch {
	case len(opts) == 0 && a.isPlain():
		return Total(reinterpret[A](x), a.Op())
	case a.aggregateShort(stackArray(&result), arrayOf(x), len(x), opts):
		return result, nil
	}
	return aggregateSlice[T, A](x, &a.aggregator, opts)
}

// aggregateSlice keeps a worker out of Aggregate's frame.
func aggregateSlice[T, A any](x []T, a *aggregator, opts []Option) (result A, err error) {
	var w worker
	if err := start[T](&w, a, len(x), opts); err != nil {
		return result, err
	}
	w.array = arrayOf(x)
	return runWhole[A](&w, len(x)), nil
}

// AggregateView is [Aggregate] over a view. [Valid] counts the view's elements, not its gaps.
func AggregateView[T, A any](x dtype.View[T], a Aggregator[T, A], opts ...Option) (result A, err error) {
	if len(opts) == 0 && a.isPlain() {
		return TotalView(as[dtype.View[A]](x), a.Op())
	}
	if len(opts) == 0 && a.custom == nil && a.op != nil && a.op.anyOrder && rawOf(&x).MayFill() {
		if elements, ok := filled(&x); ok {
			return Aggregate(elements, a)
		}
	}
	if n := x.Len(); 0 < n && n <= longestShort && a.custom == nil && a.kind != unconverted && !raceEnabled {
		var few fewElements
		packed, borrowed := packShort(&x, &few)
		done := a.aggregateShort(stackArray(&result), array{packed, sizeOf[T]()}, n, opts)
		borrowed.giveBack()
		if done {
			return result, nil
		}
	}
	return aggregateView[T, A](&x, &a.aggregator, opts)
}

func aggregateView[T, A any](x *dtype.View[T], a *aggregator, opts []Option) (result A, err error) {
	var w worker
	if err := startOnView(&w, x, a, opts); err != nil {
		return result, err
	}
	return runWhole[A](&w, x.Len()), nil
}

// AggregateAxis reads x as a row-major array of a shape, and aggregates along one axis. dst
// has the shape without that axis. Each result has the bits of its line's [Aggregate].
//
// If the lengths do not fit the shape, or dst overlaps x, it returns an error and writes nothing.
func AggregateAxis[T, A any](dst []A, x dtype.View[T], shape []int, axis int, a Aggregator[T, A], opts ...Option) error {
	var w worker
	if err := startOnView(&w, &x, &a.aggregator, opts); err != nil {
		return err
	}
	var p piece
	switch err := p.setAxis(shape, axis); {
	case err != nil:
		return err
	case x.Len() != p.len():
		return badArgument("x has %d elements, but the shape %v has %d", x.Len(), clone(shape), p.len())
	case len(dst) != p.results():
		return badArgument("dst has %d elements, but the shape %v without axis %d has %d", len(dst), clone(shape), axis, p.results())
	}
	if err := checkApart(dst, &x, w.bitmap); err != nil {
		return err
	}
	w.run(arrayOf(dst), &p)
	return nil
}

func start[T any](w *worker, a *aggregator, n int, opts []Option) error {
	if err := a.check(); err != nil {
		return err
	}
	a.plan(&w.job, false)
	return applyOptions[T](&w.job, n, opts)
}

func startOnView[T any](w *worker, x *dtype.View[T], a *aggregator, opts []Option) error {
	if err := x.Err(); err != nil {
		return err
	}
	openView(&w.source, x)
	return start[T](w, a, x.Len(), opts)
}

// runWhole returns the one result of n elements.
func runWhole[A any](w *worker, n int) (result A) {
	var p piece
	p.setStretch(0, n)
	if w.op.element.plain {
		w.run(stackArray(&result), &p)
		return result
	}
	room := w.op.element.borrow(1) // a user's function might keep a pointer to the stack
	w.run(room.array, &p)
	result = *firstOf[A](room.array)
	room.giveBack()
	return result
}

// clone keeps a shape that goes into an error from escaping in every call.
func clone(shape []int) []int { return append([]int{}, shape...) }

// setAxis makes p all of an array of a shape, with an axis for its rows.
func (p *piece) setAxis(shape []int, axis int) error {
	if axis < 0 || axis >= len(shape) {
		return badArgument("axis is %d, but the shape %v has %d axes, from 0 on", axis, clone(shape), len(shape))
	}
	slabs, lanes, bound := 1, 1, 1
	for i, n := range shape {
		switch {
		case n < 0:
			return badArgument("shape[%d] is %d; it must not be negative", i, n)
		case n > 0 && bound > math.MaxInt/n:
			return badArgument("the product of the shape %v overflows an int", clone(shape))
		case i < axis:
			slabs *= n
		case i > axis:
			lanes *= n
		}
		bound *= max(1, n)
	}
	p.setWhole(slabs, shape[axis], lanes)
	return nil
}

// checkApart refuses a dst that shares memory with the input.
func checkApart[T, A any](dst []A, x *dtype.View[T], bitmap []byte) error {
	switch {
	case overlaps(dst, x):
		return overlapsInput(len(dst), "x")
	case sharesMemory(dst, bitmap):
		return overlapsInput(len(dst), "the bitmap")
	}
	return nil
}

func overlapsInput(dstLen int, input string) error {
	return badArgument("dst, of %d elements, overlaps %s", dstLen, input)
}

func overlaps[T, A any](dst []A, x *dtype.View[T]) bool {
	if elements, adjacent := x.Contiguous(); adjacent {
		return sharesMemory(dst, elements)
	}
	if len(dst) == 0 || sizeOf[T]() == 0 || sizeOf[A]() == 0 {
		return false
	}
	if sizeOf[A]()%sizeOf[T]() == 0 { // as when they are one type, or A is made of Ts
		return dtype.Overlap(dtype.Slice(sliceOf[T](arrayOf(dst), len(dst)*(sizeOf[A]()/sizeOf[T]()))), *x) != dtype.Disjoint
	}
	for cursor := x.Cursor(0); cursor.Run().Count > 0; {
		run := cursor.Run()
		for i := range run.Count {
			if sharesMemory(dst, sliceOf[T](arrayAt(run.First).after(i*run.Stride), run.Block)) {
				return true
			}
		}
		cursor.Advance(run.Count * run.Block)
	}
	return false
}
