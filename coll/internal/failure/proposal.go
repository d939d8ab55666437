package failure

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// ContextIDs are those that a rank has opened for a communicator to come, and for its local group.
type ContextIDs [2]uint64

// A Survivor is a member that goes on.
type Survivor struct {
	Member int
	IDs    ContextIDs
}

// A Proposal says who has survived. It never changes, so goroutines share it.
type Proposal struct {
	Ballot    int // its coordinator's place among the candidates
	Survivors survivors
	Rivals    []int `json:",omitempty"` // if there are any, they deny this side its quorum, and it has no survivors
}

// survivors ascend. Every process gets them all, so they travel as varints, a tenth of their JSON.
type survivors []Survivor

func (p *Proposal) includes(member int) bool {
	_, found := slices.BinarySearchFunc(p.Survivors, member, func(s Survivor, member int) int { return cmp.Compare(s.Member, member) })
	return found
}

func (all survivors) MarshalText() ([]byte, error) {
	packed := make([]byte, 0, 4*len(all))
	for _, s := range all {
		for _, n := range [...]uint64{uint64(s.Member), s.IDs[0], s.IDs[1]} {
			packed = binary.AppendUvarint(packed, n)
		}
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

func (all *survivors) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	for *all = make(survivors, 0, len(packed)/3); len(packed) > 0 && err == nil; {
		var numbers [3]uint64
		for i := range numbers {
			var length int
			numbers[i], length = binary.Uvarint(packed)
			if length <= 0 || numbers[0] > math.MaxInt32 {
				return errors.New("a list of survivors is damaged")
			}
			packed = packed[length:]
		}
		if last := len(*all) - 1; last >= 0 && int(numbers[0]) <= (*all)[last].Member {
			return errors.New("a list of survivors is out of order")
		}
		*all = append(*all, Survivor{int(numbers[0]), ContextIDs(numbers[1:])})
	}
	return err
}
