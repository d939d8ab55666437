package tcp

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// kernelRetryTime is the least time for which the kernel retransmits data: about 15 minutes by default.
var kernelRetryTime = sync.OnceValue(func() (total time.Duration) {
	const defaultRetries, leastPause, longestPause = 15, 200 * time.Millisecond, 2 * time.Minute
	text, _ := os.ReadFile("/proc/sys/net/ipv4/tcp_retries2")
	retries, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 8)
	if err != nil {
		retries = defaultRetries
	}
	pause := leastPause
	for range retries + 1 {
		total += pause
		pause = min(2*pause, longestPause)
	}
	return total
})

// A retryExtender keeps the kernel retransmitting for a timeout that is longer than its own limit.
//
// TCP_USER_TIMEOUT does that, but would also end a connection to a live rank that has stopped reading. So it
// is set only during retransmissions into an open window. A timer looks for those, since the rank may be in no call.
type retryExtender struct {
	mu    sync.Mutex
	timer *time.Timer // nil unless it is running
}

func (r *retryExtender) start(fd int, timeout time.Duration) {
	if timeout <= kernelRetryTime() {
		return
	}
	period := kernelRetryTime() / 4
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(period, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.timer == nil {
			return
		}
		info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		if err == nil && info.Retransmits > 0 && info.Snd_wnd > 0 {
			setUserTimeout(fd, timeout)
		} else {
			setUserTimeout(fd, 0)
		}
		r.timer.Reset(period)
	})
}

// stop comes before the descriptor is closed.
func (r *retryExtender) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
}
