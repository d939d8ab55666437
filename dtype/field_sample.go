package dtype

import (
	"fmt"
	"unsafe"
)

// A field function is tried on at most sampledRecords, from the first to the last. Each function here that tries it
// returns a literal, for the reason that [inlined] has, which cannot nest. The caller's function is then inlined too.
const sampledRecords = 64

// Up to mostClustered records, the sample is half of them or more, and goes in clusters, which are quicker.
// Of more, clusters would leave wide gaps.
const clusterLen, mostClustered = 8, 2*sampledRecords - 1

// suspects are the records from one up to another, of which one has its field in another place than record 0.
// The zero value is none.
type suspects struct{ from, to int }

func (s suspects) String() string {
	if s.to == s.from+1 {
		return fmt.Sprint("records 0 and ", s.from)
	}
	return fmt.Sprintf("record 0 and one of records %d to %d", s.from, s.to-1)
}

// A sample is the place in record 0, and what the other records have shown.
type sample struct {
	first place
	suspects
}

func sampler[S, T any]() func([]S, picker[S, T]) sample {
	return func(records []S, pick picker[S, T]) sample {
		first, n := pick(&records[0])
		want := placeOf(&records[0], first, n)
		switch {
		case !isInRecord[S, T](want):
			return sample{first: want}
		case len(records) < clusterLen || len(records) > mostClustered || n == 0 || unsafe.Sizeof(*first) == 0:
			return sample{want, singleSampler[S, T]()(records, pick, want)}
		}
		return sample{want, clusterSampler[S, T]()(records, pick, want)}
	}
}

func singleSampler[S, T any]() func([]S, picker[S, T], place) suspects {
	return func(records []S, pick picker[S, T], want place) suspects {
		spacing := 1
		if len(records) > sampledRecords {
			spacing = (len(records)/(sampledRecords-1) + 1) | 1 // odd, since periods tend to be powers of two
		}
		for i := len(records) - 1; i > 0; i -= spacing {
			if first, n := pick(&records[i]); placeOf(&records[i], first, n) != want {
				return suspects{i, i + 1}
			}
		}
		return suspects{}
	}
}

// clusterSampler compares each record of a cluster with its leader, at a distance that is a constant. If pick
// just names a field, the compiler can tell the answer, and only one comparison is left of a cluster.
func clusterSampler[S, T any]() func([]S, picker[S, T], place) suspects {
	return func(records []S, pick picker[S, T], want place) suspects {
		size, last := unsafe.Sizeof(records[0]), len(records)-clusterLen
		spacing := max(clusterLen, (last-1)/(sampledRecords/clusterLen-1)+1)
		for at := last; at > -spacing; at -= spacing {
			leader := unsafe.Add(unsafe.Pointer(unsafe.SliceData(records)), uintptr(max(0, at))*size)
			led, n := pick((*S)(leader))
			follows := func(i uintptr) bool {
				first, m := pick((*S)(unsafe.Add(leader, i*size)))
				return m == n && unsafe.Pointer(first) == unsafe.Add(unsafe.Pointer(led), i*size)
			}
			leads := n == want.n && uintptr(unsafe.Pointer(led))-uintptr(leader) == want.offset
			if !(leads && follows(1) && follows(2) && follows(3) && follows(4) && follows(5) && follows(6) && follows(7)) {
				return suspects{max(0, at), max(0, at) + clusterLen}
			}
		}
		return suspects{}
	}
}
