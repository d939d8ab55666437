package failure

import "github.com/allfold/allfold/coll/internal/fault"

// A medium is what members can do besides sending notices. Goroutines have a Shared, and processes are distributed.
type medium interface {
	join(s *State)
	leave(s *State)
	// reliable reports that no notice is lost, no member ends without saying so, and no partition is possible.
	reliable() bool
	// peek returns the callLog of a member, or nil if it cannot be read.
	peek(member int) *callLog
	// closure reports whether a member can be seen to have closed, without a notice.
	closure(member int) (why departure, closed bool)
	// announce follows a revocation that begins at s, and tells the members that the flood will not.
	announce(s *State, f *fault.Fault)
	// decide makes p the decision, unless there is one, if that needs no acceptances. decided returns it, or nil.
	decide(p *Proposal)
	decided() *Proposal
	// diagnose returns the fault of collective seq, whose deadline err is.
	diagnose(s *State, doing string, seq uint64, err error) *fault.Fault
	// witnesses returns the peers that a receive from any source has to watch from now on.
	witnesses(w *Wildcard, mayDial bool) []Address
}

// distributed is the medium of processes, which have nothing but notices.
type distributed struct{}

func (distributed) join(*State)                   {}
func (distributed) leave(*State)                  {}
func (distributed) reliable() bool                { return false }
func (distributed) peek(int) *callLog             { return nil }
func (distributed) closure(int) (departure, bool) { return departure{}, false }
func (distributed) announce(*State, *fault.Fault) {}
func (distributed) decide(*Proposal)              {}
func (distributed) decided() *Proposal            { return nil }

func (distributed) diagnose(s *State, doing string, seq uint64, err error) *fault.Fault {
	s.survey.await()
	if f := s.Revoked(); f != nil {
		return f
	}
	return s.survey.conclude(doing, seq, err, s.survey.answerOf)
}

func (distributed) witnesses(w *Wildcard, mayDial bool) []Address { return w.replaceWitness(mayDial) }
