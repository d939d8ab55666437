package node

import "github.com/allfold/allfold/coll/internal/progress"

// Idle reports whether every job that this member has begun has succeeded.
func (c *Comm) Idle() bool { return !c.running }

// Rebind gives c to a new communicator of the same members, with Attach's arguments. All of them must be
// Idle, after the same number of Meetings. The numbers go on from there, so nothing in the segment needs
// clearing: what the old communicator has left in it belongs to meetings that are over.
func (c *Comm) Rebind(numbers []int, context *progress.Context) {
	s := &c.sync
	s.numbers, s.context = numbers, context
	s.met = s.meeting
	s.hash = 0 // the first call repeats none, and so does not run ahead
}
