// Command wordcount finds the most frequent words of a text that no rank holds whole.
// Each word has an owner, which totals its counts; then the owners merge their best.
package main

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/examples/internal/launch"
	"github.com/allfold/allfold/coll/object"
)

const pages, wordsOnPage, k = 200, 500, 5

func main() { launch.Main(rank) }

// count tallies the words on every so many pages of a made-up text.
func count(first, every int) map[string]int {
	counts := map[string]int{}
	for page := first; page < pages; page += every {
		words := rand.NewZipf(rand.New(rand.NewPCG(1, uint64(page))), 1.1, 3, 20_000)
		for range wordsOnPage {
			counts[strconv.FormatUint(words.Uint64()*7919+5000, 36)]++
		}
	}
	return counts
}

type entry struct {
	Word  string
	Count int
}

func top(entries []entry) []entry {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Word, b.Word)) })
	return entries[:min(k, len(entries))]
}

func topOf(counts map[string]int) (entries []entry) {
	for word, n := range counts {
		entries = append(entries, entry{word, n})
	}
	return top(entries)
}

func rank(ctx context.Context, c *coll.Comm) error {
	byOwner := make([][]entry, c.Size())
	for word, n := range count(c.Rank(), c.Size()) {
		owner := crc32.ChecksumIEEE([]byte(word)) % uint32(c.Size())
		byOwner[owner] = append(byOwner[owner], entry{word, n})
	}
	parts, err := object.Alltoall(ctx, c, byOwner)
	if err != nil {
		return err
	}
	owned := map[string]int{}
	for _, e := range slices.Concat(parts...) {
		owned[e.Word] += e.Count
	}
	best, err := object.Allreduce(ctx, c, topOf(owned), func(left, right []entry) []entry { return top(append(left, right...)) })
	if err != nil || c.Rank() != 0 {
		return err
	}
	if want := topOf(count(0, 1)); !slices.Equal(best, want) {
		return fmt.Errorf("got %v; one rank alone finds %v", best, want)
	}
	fmt.Printf("%v: verified\n", best)
	return nil
}
