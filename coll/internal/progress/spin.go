package progress

import (
	"context"
	"time"
)

const (
	spinsPerYield        = 256
	spinTime             = 100 * time.Microsecond
	patientSpinsPerYield = 32
	patientSpinTime      = time.Millisecond
	crowdedYields        = 32
	shySpinTime          = 50 * time.Microsecond
)

// spin reports whether c was met before things went quiet for too long.
func (b *Context) spin(ctx context.Context, c Condition) bool {
	e, spins, limit := b.endpoint, spinsPerYield, spinTime
	switch {
	case e.Oversubscribed:
		spins = 1
	case e.Patient:
		spins, limit = patientSpinsPerYield, patientSpinTime
	}
	var since, now, slowestYield time.Duration
	defer func() { e.rivals.weigh(slowestYield) }()
	for quiet := 0; b.Revoked() == nil; quiet++ {
		for range spins {
			if c.Met() {
				return true
			}
			if e.Network.Poll() {
				quiet = 0
			}
		}
		if c.Met() {
			return true
		}
		if e.Patient || !e.Oversubscribed {
			now = time.Since(epoch)
		}
		if quiet == 0 {
			since = now
		}
		switch shy := e.rivals.present(now); {
		case ctx.Err() != nil, e.Oversubscribed && (shy || quiet == crowdedYields), !e.Oversubscribed && now-since > limit, shy && now-since > shySpinTime:
			return false
		case !shy:
			if e.Network.Yield(); e.Patient {
				slowestYield = max(slowestYield, time.Since(epoch)-now)
			}
		}
	}
	return false
}
