package dtype_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/allfold/allfold/dtype"
)

// checkIndexList compares a list of elements that lie extent apart with a plain loop over it.
func checkIndexList(t *testing.T, lens, displs []int, extent int) {
	t.Helper()
	var want []int
	for i, at := range displs {
		for j := range lens[i] {
			want = append(want, (at+j)*extent)
		}
	}
	lowest, highest := slices.Min(want), slices.Max(want)
	l := dtype.Indexed(lens, displs, dtype.Resized(dtype.Elem(), 0, extent))
	if l.Size() != len(want) || l.TrueLB() != lowest || l.TrueExtent() != highest-lowest+1 {
		t.Fatalf("%d elements in %d from %d, want %d in %d from %d", l.Size(), l.TrueExtent(), l.TrueLB(), len(want), highest-lowest+1, lowest)
	}
	v, got := dtype.NewView(indices(lowest, highest+1), -lowest, 1, l), make([]int, len(want))
	if err := dtype.Copy(dtype.Slice(got), v); err != nil || !slices.Equal(got, want) {
		t.Fatalf("copied %v with error %v, want %v", got, err, want)
	}
	slices.Sort(want)
	if distinct, err := len(slices.Compact(want)) == len(got), v.Writable(); distinct != (err == nil) {
		t.Fatalf("Writable returned %v, and a loop finds that distinct is %v", err, distinct)
	}
}

// spreadIndices returns n different multiples of spread around zero, in random order.
func spreadIndices(n, spread int) []int {
	displs := rand.New(rand.NewPCG(uint64(n), uint64(spread))).Perm(n)
	for i := range displs {
		displs[i] = (displs[i] - n/2) * spread
	}
	return displs
}

func TestIndexListWithOneOddEntryAnywhere(t *testing.T) {
	const n = 2*128 + 7
	for _, extent := range []int{1, 3, -2} {
		for i := range n {
			for _, odd := range []struct{ len, displ int }{{1, -4 * n}, {1, 4 * n}, {0, 4 * n}, {2, 1}} {
				lens, displs := slices.Repeat([]int{1}, n), spreadIndices(n, 4)
				lens[i], displs[i] = odd.len, odd.displ
				checkIndexList(t, lens, displs, extent)
			}
		}
	}
}

func TestIndexListWhoseBlocksChangeLengthOnce(t *testing.T) {
	const n = 3*128 + 1
	for i := range n {
		checkIndexList(t, append(slices.Repeat([]int{1}, i), slices.Repeat([]int{2}, n-i)...), spreadIndices(n, 4), 1)
	}
}

// Repeats are found with a byte or a bit for each place, or by hashing, as the list grows thinner.
func TestIndexListRepeatsAtEveryDensity(t *testing.T) {
	for _, n := range []int{300, 41} {
		for _, spread := range []int{1, 2, 7, 9, 63, 70, 500} {
			for _, extent := range []int{1, 3, 4, -2} {
				ones, displs := slices.Repeat([]int{1}, n), spreadIndices(n, spread)
				checkIndexList(t, ones, displs, extent)
				lowest, highest := slices.Index(displs, slices.Min(displs)), slices.Index(displs, slices.Max(displs))
				for _, from := range []int{0, n - 1, lowest, highest} {
					repeated := slices.Clone(displs)
					repeated[(from+n/2)%n] = displs[from]
					checkIndexList(t, ones, repeated, extent)
				}
			}
		}
	}
}

func TestIndexListsStaySmall(t *testing.T) {
	const n = 10_000
	for _, spread := range []int{1, 1000} {
		for _, longest := range []int{1, 3} {
			lens, displs, data := make([]int, n), make([]int, n), make([]byte, 4*spread*n)
			for i := range displs {
				lens[i], displs[i] = 1+i%longest, i*7919%n*4*spread
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			v := dtype.NewView(data, 0, 1, dtype.Indexed(lens, displs, dtype.Elem()))
			err := v.Writable()
			runtime.ReadMemStats(&after)
			if bytes := float64(after.TotalAlloc-before.TotalAlloc) / n; bytes > 24 || err != nil {
				t.Errorf("spread %d, blocks of up to %d: %.1f bytes an index, error %v", spread, longest, bytes, err)
			}
			if displs[n-1] = displs[5]; dtype.NewView(data, 0, 1, dtype.Indexed(lens, displs, dtype.Elem())).Writable() == nil {
				t.Errorf("spread %d, blocks of up to %d: a repeated index goes unnoticed", spread, longest)
			}
		}
	}
}
