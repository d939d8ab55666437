package coll

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// settings is what the environment says about selection and failure. A world reads it once.
type settings struct {
	forced            [call.Collectives][2]Algorithm // within a group, and between two
	noDevice          [call.Collectives]bool
	longReduceScatter int
	segmentBytes      int
	debug             bool
	quorum            bool
	stall             time.Duration // 0 if stalls are not reported
	traceDir          string

	changed []string // "NAME=value" for each that ranks must agree on and is not at its default
}

// A variable is one setting. parse applies a value and returns its canonical form, which is standard for the default.
type variable struct {
	standard string
	parse    func(value string) (string, error)
}

func readSettings(environ []string) (*settings, error) {
	s := &settings{longReduceScatter: threshold.LongReduceScatter, segmentBytes: threshold.Segment, quorum: true}
	variables := map[string]variable{
		"ALLFOLD_DEBUG":        {"", s.parseDebug},
		"ALLFOLD_QUORUM":       {"true", s.parseQuorum},
		"ALLFOLD_STALL":        {"", s.parseStall},
		"ALLFOLD_TRACE":        {"", func(string) (string, error) { return "DIR", nil }}, // all ranks must align their clocks
		"ALLFOLD_SEGMENT_SIZE": byteCount(&s.segmentBytes, 1),
		"ALLFOLD_REDUCE_SCATTER_COMMUTATIVE_LONG_MSG_SIZE": byteCount(&s.longReduceScatter, 0),
		"ALLFOLD_DEVICE_COLLECTIVES":                       deviceSwitch(s.noDevice[:]),
	}
	for c := range call.Collectives {
		prefix := "ALLFOLD_" + c.Variable()
		variables[prefix+"_DEVICE_COLLECTIVE"] = deviceSwitch(s.noDevice[c : c+1])
		variables[prefix+"_INTRA_ALGORITHM"] = s.algorithmChoice(c, false)
		variables[prefix+"_INTER_ALGORITHM"] = s.algorithmChoice(c, true)
	}
	for _, entry := range environ {
		name, typed, _ := strings.Cut(entry, "=")
		v, known := variables[name]
		if !known && looksLikeSetting(name) {
			return nil, fault.BadArgument("%s is not a setting; they are named like ALLFOLD_REDUCE_SCATTER_INTRA_ALGORITHM and ALLFOLD_BCAST_DEVICE_COLLECTIVE", name)
		}
		if !known || tidy(typed) == "" {
			continue
		}
		value, err := v.parse(tidy(typed))
		if err != nil {
			return nil, fault.BadArgument("%s is %q; %w", name, typed, err)
		}
		if name == "ALLFOLD_TRACE" { // a path keeps its letter case
			s.traceDir = strings.TrimSpace(typed)
		}
		if value != v.standard {
			s.changed = append(s.changed, name+"="+value)
		}
	}
	slices.Sort(s.changed)
	return s, nil
}

func looksLikeSetting(name string) bool {
	return strings.HasPrefix(name, "ALLFOLD_") && slices.ContainsFunc([]string{"_ALGORITHM", "_COLLECTIVE", "_COLLECTIVES", "_MSG_SIZE"},
		func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func (s *settings) parseDebug(value string) (_ string, err error) {
	s.debug, err = parseBool(value)
	return "", err
}

func (s *settings) parseStall(value string) (_ string, err error) {
	s.stall, err = time.ParseDuration(strings.ReplaceAll(value, " ", ""))
	if err != nil || s.stall < 0 {
		return "", fmt.Errorf("want a time with its unit, such as 30s")
	}
	return "", nil
}

func (s *settings) parseQuorum(value string) (_ string, err error) {
	s.quorum, err = parseBool(value)
	return strconv.FormatBool(s.quorum), err
}

func parseBool(value string) (bool, error) {
	switch value {
	case "1", "true", "yes", "on":
		return true, nil
	case "0", "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("want true or false")
}

func deviceSwitch(off []bool) variable {
	return variable{"true", func(value string) (string, error) {
		on, err := parseBool(value)
		for i := range off {
			off[i] = off[i] || !on
		}
		return strconv.FormatBool(on), err
	}}
}

func byteCount(into *int, least int) variable {
	return variable{strconv.Itoa(*into), func(value string) (_ string, err error) {
		*into, err = strconv.Atoi(value)
		if err != nil || *into < least {
			return "", fmt.Errorf("want a number of bytes, at least %d", least)
		}
		return strconv.Itoa(*into), nil
	}}
}

func (s *settings) algorithmChoice(c call.Collective, inter bool) variable {
	return variable{string(Auto), func(value string) (string, error) {
		if known := sched.Names(c, inter); !slices.Contains(known, value) {
			return "", fmt.Errorf("want one of %s", strings.Join(known, ", "))
		}
		*s.forcedFor(c, inter) = Algorithm(value)
		return value, nil
	}}
}

func (s *settings) forcedFor(c call.Collective, inter bool) *Algorithm {
	if inter {
		return &s.forced[c][1]
	}
	return &s.forced[c][0]
}
