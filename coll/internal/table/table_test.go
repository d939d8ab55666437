package table

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type item struct{ node Node[item] }

func push(table *Table[item], k Key) *item {
	x := new(item)
	x.node.Key = k
	table.Push(&x.node, x)
	return x
}

func TestAgreesWithAMap(t *testing.T) {
	var got Table[item]
	want := map[Key][]*item{}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		k := Key{random.IntN(3) - 1, random.Int64N(200) << random.IntN(12)}
		queue := want[k]
		var oldest *item
		if len(queue) > 0 {
			oldest = queue[0]
		}
		if got.Oldest(k) != oldest || got.Keys() != len(want) {
			t.Fatalf("the table differs from the map at %v", k)
		}
		if oldest == nil || random.IntN(3) == 0 {
			want[k] = append(queue, push(&got, k))
			continue
		}
		i := random.IntN(len(queue))
		got.Remove(&queue[i].node)
		want[k] = slices.Delete(queue, i, i+1)
		if len(want[k]) == 0 {
			delete(want, k)
		}
	}
}

// comparisons counts those that it takes to find every key once.
func comparisons(table *Table[item]) (count int) {
	for _, n := range table.buckets {
		for depth := 1; n != nil; depth++ {
			count += depth
			n = n.chain
		}
	}
	return count
}

func TestNoStrideCrowdsABucket(t *testing.T) {
	const keys = 8000
	for shift := range 51 {
		for _, sources := range []int{1, 100} {
			var table Table[item]
			for i := range keys {
				push(&table, Key{i % sources, int64(i/sources) << shift})
			}
			if count := comparisons(&table); count > 2*keys {
				t.Errorf("%d sources with numbers i<<%d take %d comparisons for %d keys", sources, shift, count, keys)
			}
		}
	}
}
