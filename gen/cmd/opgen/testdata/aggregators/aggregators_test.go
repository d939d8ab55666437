package aggregators

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// The numbers are small and whole, so every grouping gives the sums of the plain loops.
func TestEveryCallAndOption(t *testing.T) {
	const rows, columns, groups, offset = 9001, 33, 7, 5
	rng := rand.New(rand.NewPCG(1, 2))
	x, keys, bitmap := make([]float32, rows*columns), make([]int, rows*columns), make([]byte, rows*columns)
	var total float64
	var byColumn [columns]float64
	var byKey [groups]float64
	for i := range x {
		x[i], keys[i] = float32(rng.IntN(200)-100), rng.IntN(groups)
		if rng.IntN(5) == 0 {
			continue
		}
		bitmap[(offset+i)/8] |= 1 << ((offset + i) % 8)
		if rng.IntN(9) == 0 {
			x[i] = float32(math.NaN())
			continue
		}
		total += abs(x[i])
		byColumn[i%columns] += abs(x[i])
		byKey[keys[i]] += abs(x[i])
	}
	for workers := 1; workers <= 3; workers++ {
		opts := []kernels.Option{kernels.Valid(bitmap, offset), kernels.SkipNaN(), kernels.Parallel(workers)}
		if got, err := kernels.Aggregate(x, L1(), opts...); got != total || err != nil {
			t.Errorf("%d workers: got %v, %v, want %v", workers, got, err, total)
		}
		var gotColumns [columns]float64
		if err := kernels.AggregateAxis(gotColumns[:], dtype.Slice(x), []int{rows, columns}, 0, L1(), opts...); gotColumns != byColumn || err != nil {
			t.Errorf("%d workers, by column: got %v, %v, want %v", workers, gotColumns, err, byColumn)
		}
		var gotKeys [groups]float64
		if err := kernels.AggregateByKey(gotKeys[:], keys, dtype.Slice(x), L1(), opts...); gotKeys != byKey || err != nil {
			t.Errorf("%d workers, by key: got %v, %v, want %v", workers, gotKeys, err, byKey)
		}
	}
	if n := testing.AllocsPerRun(10, func() { _, _ = kernels.Aggregate(x, L1(), kernels.Valid(bitmap, 0), kernels.SkipNaN()) }); n > 0 {
		t.Errorf("a call allocates %v times", n)
	}
}

func TestSum128(t *testing.T) {
	rng, x, want := rand.New(rand.NewPCG(3, 4)), make([]uint64, 5003), new(big.Int)
	for i := range x {
		x[i] = rng.Uint64()
		want.Add(want, new(big.Int).SetUint64(x[i]))
	}
	checkSum128(t, x, want)
}

// A short input is lifted into one of three kinds of memory, by its length, and skips the traversal.
func TestShortSum128(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	const offset = 3
	for n := range 140 {
		x, bitmap := make([]uint64, n), make([]byte, (offset+n)/8+1)
		all, valid := new(big.Int), new(big.Int)
		for i := range x {
			x[i] = rng.Uint64()
			all.Add(all, new(big.Int).SetUint64(x[i]))
			if rng.IntN(3) > 0 {
				bitmap[(offset+i)/8] |= 1 << ((offset + i) % 8)
				valid.Add(valid, new(big.Int).SetUint64(x[i]))
			}
		}
		checkSum128(t, x, all)
		checkSum128(t, x, valid, kernels.Valid(bitmap, offset))
	}
}

func TestShortCallsByKeyAndWithNaNs(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for n := range 140 {
		x, keys, bitmap := make([]float32, n), make([]int, n), make([]byte, n/8+1)
		var byKey, gotKeys [5]float64
		for i := range x {
			x[i], keys[i] = float32(rng.IntN(200)-100), rng.IntN(len(byKey))
			byKey[keys[i]] += abs(x[i])
		}
		if err := kernels.AggregateByKey(gotKeys[:], keys, dtype.Slice(x), L1()); gotKeys != byKey || err != nil {
			t.Errorf("%d elements by key: got %v, %v, want %v", n, gotKeys, err, byKey)
		}
		var numbers, valid float64
		for i := range x {
			bit := byte(rng.IntN(2))
			bitmap[i/8] |= bit << (i % 8)
			if rng.IntN(4) == 0 {
				x[i] = float32(math.NaN())
				continue
			}
			numbers += abs(x[i])
			valid += float64(bit) * abs(x[i])
		}
		if got, err := kernels.Aggregate(x, L1(), kernels.SkipNaN()); got != numbers || err != nil {
			t.Errorf("%d elements without NaNs: got %v, %v, want %v", n, got, err, numbers)
		}
		if got, err := kernels.Aggregate(x, L1(), kernels.SkipNaN(), kernels.Valid(bitmap, 0)); got != valid || err != nil {
			t.Errorf("%d elements without NaNs and nulls: got %v, %v, want %v", n, got, err, valid)
		}
	}
}

func checkSum128(t *testing.T, x []uint64, want *big.Int, opts ...kernels.Option) {
	t.Helper()
	sum, err := kernels.Aggregate(x, Sum128(), opts...)
	got := new(big.Int).SetUint64(sum.Hi)
	got.Lsh(got, 64).Add(got, new(big.Int).SetUint64(sum.Lo))
	if got.Cmp(want) != 0 || err != nil {
		t.Errorf("%d elements, %d options: got %v, %v, want %v", len(x), len(opts), got, err, want)
	}
}

// The exponentials themselves would overflow. Their sum is a geometric series.
func TestLogSumExp(t *testing.T) {
	x := make([]float32, 3000)
	for i := range x {
		x[i] = float32(i * 7 % len(x))
	}
	s, err := kernels.Aggregate(x, LogSumExp())
	if got, want := s.Max+math.Log(s.Sum), 2999-math.Log1p(-1/math.E); math.Abs(got-want) > 1e-11 || err != nil {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}
