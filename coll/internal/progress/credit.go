package progress

// What every Network buffers.
const (
	// Overhead is what a message adds to the backlog, besides its bytes.
	Overhead = 64
)

// Backlog returns how many bytes a rank may have sent to another, unreceived, in a world of so many.
func Backlog(ranks int) int {
	const all, least, most = 32 << 20, 16 << 10, 1 << 20
	return min(most, max(least, all/ranks))
}

// A Credit is the flow control between a rank and one peer. The receiver returns
// credit in batches, so the sender starts with a batch more than the Backlog.
type Credit struct{ available, owed, batch int }

// NewCredit returns the credit in a world of so many ranks.
func NewCredit(ranks int) Credit {
	backlog := Backlog(ranks)
	return Credit{available: backlog + backlog/4, batch: backlog / 4}
}

// Available returns how much may be spent.
func (c *Credit) Available() int { return c.available }

// Covers reports whether a message of so many bytes may be buffered now.
func (c *Credit) Covers(bytes int) bool { return bytes+Overhead <= c.available }

// Spend accounts for a message that is buffered.
func (c *Credit) Spend(bytes int) { c.available -= bytes + Overhead }

// Refund takes what the peer's Release has returned.
func (c *Credit) Refund(amount int) { c.available += amount }

// Release accounts for a buffered message from the peer that was received. It returns the credit to send back, often 0.
func (c *Credit) Release(bytes int) (amount int) {
	c.owed += bytes + Overhead
	if c.owed >= c.batch {
		amount, c.owed = c.owed, 0
	}
	return amount
}
