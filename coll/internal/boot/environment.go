package boot

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// environment reads variables, and keeps the first error.
type environment struct {
	values map[string]string
	err    error
}

func newEnvironment(environ []string) *environment {
	e := &environment{values: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		e.values[name] = strings.TrimSpace(value)
	}
	return e
}

// has reports whether any of some variables is set.
func (e *environment) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return e.values[name] != "" })
}

func (e *environment) fail(format string, args ...any) {
	if e.err == nil {
		e.err = fault.BadArgument(format, args...)
	}
}

// number returns the first of some variables that is set, and its name.
func (e *environment) number(least, most int, names ...string) (value int, name string) {
	for _, name := range names {
		if text := e.values[name]; text != "" {
			value, err := strconv.Atoi(text)
			if err != nil || value < least || value > most {
				e.fail("%s is %q; want a number from %d to %d", name, text, least, most)
			}
			return value, name
		}
	}
	return least, ""
}

func (e *environment) duration(name string, standard time.Duration) time.Duration {
	if e.values[name] == "" {
		return standard
	}
	d, err := time.ParseDuration(strings.ToLower(e.values[name]))
	if err != nil || d < time.Second || d > 24*time.Hour {
		e.fail("%s is %q; want a duration from 1s to 24h, with its unit", name, e.values[name])
	}
	return d
}

func (e *environment) peerTimeout() time.Duration {
	return e.duration("ALLFOLD_PEER_TIMEOUT", 30*time.Second)
}

// PeerTimeout returns ALLFOLD_PEER_TIMEOUT, for a process that joins through MPI.
func PeerTimeout(environ []string) (time.Duration, error) {
	e := newEnvironment(environ)
	timeout := e.peerTimeout()
	return timeout, e.err
}
