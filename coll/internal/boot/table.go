package boot

import (
	"net/netip"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/shm"
)

// A record is what a rank tells all the others.
type record struct {
	Profile Profile       `json:",omitzero"`
	RootIP  netip.Addr    `json:",omitzero"`  // where it reached rank 0
	OwnIP   netip.Addr    `json:",omitzero"`  // and from where, unless ALLFOLD_INTERFACE says otherwise
	Timeout time.Duration `json:",omitempty"` // its ALLFOLD_PEER_TIMEOUT
	Address string        `json:",omitempty"`
	Segment shm.Handle    `json:",omitzero"`
	Failure failure       `json:",omitzero"` // of its trial connections
	Mapped  bool          `json:",omitempty"`
}

// A failure is a fault that can be compared. The zero one is none.
type failure struct {
	Kind fault.Kind
	Text string
}

// A table is the records of all ranks. Every rank parses it, so equal records are stored once:
// apart from their addresses, most ranks of a host say the same.
type table struct {
	Distinct  []record
	Places    []int    // by rank, in Distinct
	Addresses []string `json:",omitempty"` // by rank
}

func newTable(records []record) *table {
	t := new(table)
	places := map[record]int{}
	for _, r := range records {
		if records[0].Address != "" {
			t.Addresses = append(t.Addresses, r.Address)
			r.Address = ""
		}
		if _, known := places[r]; !known {
			places[r] = len(t.Distinct)
			t.Distinct = append(t.Distinct, r)
		}
		t.Places = append(t.Places, places[r])
	}
	return t
}

// of returns a rank's record, without its address.
func (t *table) of(rank int) *record { return &t.Distinct[t.Places[rank]] }

func (t *table) profiles() []Profile {
	all := make([]Profile, len(t.Places))
	for rank := range all {
		all[rank] = t.of(rank).Profile
	}
	return all
}
