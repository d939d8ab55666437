package failure

import "testing"

func TestLossTroublesOnlyItsCommunicators(t *testing.T) {
	d := &Detector{Engine: teller(func(int, *Notice) {})}
	var id uint64
	open := func(peer int) *State {
		s := new(State)
		id++
		s.Open(d, id, noWaiter{})
		s.SetGroup([]Address{{0, id}, {peer, id}}, Group{Peers: 2})
		return s
	}
	with, without := open(1), open(2)
	d.Lose(1, "has left", false)
	for name, test := range map[string]struct {
		state    *State
		troubled bool
	}{
		"with the rank":               {with, true},
		"without it":                  {without, false},
		"with it, made afterwards":    {open(1), true},
		"without it, made afterwards": {open(2), false},
	} {
		s := test.state
		troubled, deserted := s.Troubled(), s.Wildcard.NobodyLeft() != nil
		if troubled != test.troubled || deserted != test.troubled {
			t.Errorf("a communicator %s: troubled %v, nobody left %v; want %v", name, troubled, deserted, test.troubled)
		}
	}
}
