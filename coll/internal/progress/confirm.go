package progress

import (
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
)

// Confirm waits until the other members have made the collectives that this rank has returned from without
// them. lagging returns a member that has yet to, or -1; its error says that the member made another call.
// Confirm returns nil if some call has reported that c is broken.
func (c *Context) Confirm(lagging func() (member int, err error)) *fault.Fault {
	e := c.engine
	e.Lock()
	defer e.Unlock()
	for pause := 20 * time.Microsecond; !c.failureReported; pause = min(2*pause, failure.FirstInquiry) {
		member, err := lagging()
		switch {
		case err != nil:
			return c.Revoke(c.Diagnose("Close", c.Started(), err))
		case member < 0:
			return nil
		case c.Revoked() != nil:
			return c.Failure()
		}
		rank := c.rankOf(member)
		if c.HasLeft(rank) {
			if again, _ := lagging(); again == member { // it did not make the call just before it left
				return c.Revoke(c.Gone(rank))
			}
			continue
		}
		c.Inquiries.Check(c.Members()[member])
		c.Linger(pause, func() bool { return c.HasLeft(rank) })
	}
	return nil
}
