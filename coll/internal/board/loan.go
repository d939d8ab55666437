package board

import (
	"context"
	"runtime"
	"time"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// A loan is a goroutine's buffers, lent to the other members for one call.
//
// A member pins the loans before each chunk that it touches. A call that fails
// revokes them all and waits for the pins, so nobody touches its buffers once
// it has returned.
type loan struct {
	dst, src buffer.Buffer
	_        [line]byte
}

// keptBytes is the most memory that a finished loan keeps from the collector.
// A small loan stays in place, since repeating it then moves no cache line.
const keptBytes = 64 << 10

func (b *Board) lend(job *call.Job) {
	if l := &b.loans[b.me]; l.dst != job.Dst || l.src != job.Src {
		l.dst, l.src = job.Dst, job.Src
	}
}

// pin must be followed by unpin, also if it fails.
func (b *Board) pin(ctx context.Context) error {
	b.desks[b.me].pinned.Store(1)
	if f := b.box.Broken(); f != nil {
		return f
	}
	if b.revoked.Load() {
		b.unpin()
		return b.box.Wait(ctx, never{}) // for the cause, which is on its way
	}
	return nil
}

func (b *Board) unpin() { b.desks[b.me].pinned.Store(0) }

// settle ends this member's loan.
func (b *Board) settle(succeeded *bool) {
	if !*succeeded {
		b.unpin()
		b.revoked.Store(true)
		for member := range b.desks {
			for tries := 0; b.desks[member].pinned.Load() != 0; tries++ {
				runtime.Gosched()
				time.Sleep(time.Duration(min(tries, 1000)) * time.Microsecond)
			}
		}
	}
	if l := &b.loans[b.me]; l.src.Bytes() > keptBytes {
		l.dst, l.src = buffer.Buffer{}, buffer.Buffer{}
	}
}

type never struct{}

func (never) Met() bool                   { return false }
func (never) Awaited(members []int) []int { return members }
func (never) Asleep(bool)                 {}
