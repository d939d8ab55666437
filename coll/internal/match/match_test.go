package match

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type key struct{ from, tag int }

type item struct {
	key
	receive Receive[item]
	message Message[item]
}

func fits(receive, message key) bool {
	return (receive.from == Any || receive.from == message.from) && (receive.tag == message.tag || receive.tag == Any && message.tag >= 0)
}

// take is the naive model: a search from the oldest on.
func take(list *[]*item, wanted func(*item) bool) *item {
	i := slices.IndexFunc(*list, wanted)
	if i < 0 {
		return nil
	}
	found := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return found
}

func TestAgainstLinearSearch(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var posted Posted[item]
		var unexpected Unexpected[item]
		var receives, messages []*item
		tags, firstWildcard := 1+rng.IntN(60), rng.IntN(600)
		for step := range 1000 {
			x := &item{key: key{rng.IntN(3), rng.IntN(tags)}}
			if rng.IntN(10) == 0 {
				x.tag = CollectiveTag
			}
			var got, want *item
			switch choice := rng.IntN(10); {
			case choice == 0 && len(receives) > 0:
				cancelled := receives[rng.IntN(len(receives))]
				posted.Remove(&take(&receives, func(r *item) bool { return r == cancelled }).receive)
			case choice < 3+step/100%2*5: // messages and receives take turns to pile up
				got, want = posted.Find(x.from, x.tag), take(&receives, func(r *item) bool { return fits(r.key, x.key) })
				if got == nil {
					unexpected.Add(&x.message, x, x.from, x.tag)
					messages = append(messages, x)
				} else {
					posted.Remove(&got.receive)
				}
			default:
				if step > firstWildcard && x.tag != CollectiveTag {
					x.key = []key{x.key, x.key, {Any, x.tag}, {x.from, Any}, {Any, Any}}[rng.IntN(5)]
				}
				got, want = unexpected.Find(x.from, x.tag), take(&messages, func(m *item) bool { return fits(x.key, m.key) })
				if got != nil {
					unexpected.Remove(&got.message)
					break
				}
				posted.Post(&x.receive, x, x.from, x.tag)
				receives = append(receives, x)
			}
			if got != want {
				t.Fatalf("seed %d, step %d: %v matched %p, want %p", seed, step, x.key, got, want)
			}
		}
		if !slices.Equal(unexpected.Clear(), messages) {
			t.Fatalf("seed %d: other messages are left", seed)
		}
	}
}
