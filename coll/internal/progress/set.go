package progress

import (
	"slices"
	"time"
)

// A Set is ops that begin in order, and end when all have.
type Set struct {
	Op
	members  []*Op
	pending  int
	err      error
	errIndex int
}

// NewSet returns a set of one or more distinct ops of one engine, none of them a Set.
func NewSet(members []*Op) *Set {
	s := &Set{members: members}
	s.engine, s.kind = members[0].engine, s
	return s
}

func (s *Set) begin() {
	s.pending, s.err = len(s.members)+1, nil
	for _, op := range s.members {
		op.set = s
		op.begin(s.ctx)
	}
	if s.pending > 1 {
		s.open(0)
	}
	s.memberEnded(nil, nil)
}

func (s *Set) memberEnded(op *Op, err error) {
	if err != nil && (s.err == nil || slices.Contains(s.members[:s.errIndex], op)) {
		s.err, s.errIndex = err, slices.Index(s.members, op)
	}
	s.pending--
	if s.pending > 0 {
		return
	}
	for i := len(s.members) - 1; i >= 0 && s.err == nil; i-- {
		if x, ok := s.members[i].kind.(*Exchange); ok && x.Receives {
			s.status = x.status
			break
		}
	}
	s.finish(s.err)
}

func (s *Set) cancel(cause error) {
	for _, op := range s.members {
		if op.set == s {
			op.cancel(cause)
		}
	}
}

// The members look after themselves.

func (*Set) trouble() error                             { return nil }
func (*Set) fail(error)                                 {}
func (*Set) inquire(time.Duration) (time.Duration, int) { return 0, 0 }
