package failure

import (
	"math"
	"sync"
	"time"
)

// An Engine is what this package needs of a rank's progress engine. The lock is held, except in Lock.
type Engine interface {
	sync.Locker
	// Tell sends a notice, in order with all else that goes to that rank.
	Tell(rank int, n *Notice)
	// Check finds out whether a rank has died, which leads to Detector.Lose.
	Check(rank int)
	// Connected reports whether a rank can be told or checked without a new connection.
	Connected(rank int) bool
	// Attend makes sure that somebody polls soon.
	Attend()
	// Calls returns the open calls that wait for other ranks, oldest first.
	Calls() []Call
}

// A Waiter is the engine's side of one communicator.
type Waiter interface {
	// Changed says that the State has learnt something that may end a wait. State.Review follows.
	Changed()
	// Await lets go of the lock until done returns true, limit has passed or ended is closed. It calls done after each change.
	Await(limit time.Duration, ended <-chan struct{}, done func() bool)
}

// NoLimit is the limit of an Await that has none.
const NoLimit time.Duration = math.MaxInt64

// A Call is one run of a call that waits for other ranks. Values for the same run are equal.
type Call interface {
	String() string
	// State is that of its communicator.
	State() *State
	// Seq is its number among the collectives, or 0 if it is point-to-point.
	Seq() uint64
	// Age is how long it has lasted.
	Age() time.Duration
	// Awaited returns the ranks that it cannot go on without.
	Awaited() []int
	// Blocks reports whether a goroutine waits for it.
	Blocks() bool
	// Ended reports whether the run is over. No other method may then be called.
	Ended() bool
}

const (
	// FirstInquiry is how long a call waits, at least, before it asks after other ranks.
	FirstInquiry = 20 * time.Millisecond
	// LongestInquiry is the longest pause between two inquiries.
	LongestInquiry = 500 * time.Millisecond
	// AnswerTime is how long a failing call waits for reports that would improve its error.
	AnswerTime = 250 * time.Millisecond
)
