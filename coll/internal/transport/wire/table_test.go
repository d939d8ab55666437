package wire

import (
	"math/rand/v2"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	var got table[send]
	want, random := map[uint64]*send{}, rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		number := random.Uint64N(2000) << random.IntN(12)
		s := want[number]
		if got.find(number) != s || got.len != len(want) {
			t.Fatalf("the table differs from the map at %d", number)
		}
		if s != nil {
			got.remove(&s.entry)
			delete(want, number)
			continue
		}
		s = &send{entry: entry[send]{number: number}}
		got.add(&s.entry, s)
		want[number] = s
	}
}
