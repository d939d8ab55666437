//go:build linux && amd64

package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

// parseCases returns every combination of the values in four lists.
func parseCases(collectiveList, pathList, rankList, sizeList string) ([]Case, error) {
	collectives, badCollective := parseList("collectives", collectiveList, parseCollective)
	paths, badPath := parseList("paths", pathList, parsePath)
	ranks, badRanks := parseList("ranks", rankList, parseRanks)
	sizes, badSize := parseList("sizes", sizeList, parseSize)
	if err := cmp.Or(badCollective, badPath, badRanks, badSize); err != nil {
		return nil, err
	}
	var cases []Case
	for _, collective := range collectives {
		if collective == call.Barrier {
			cases = append(cases, combine(collective, paths, ranks, []int{0})...)
		} else {
			cases = append(cases, combine(collective, paths, ranks, sizes)...)
		}
	}
	return cases, nil
}

func combine(collective call.Collective, paths []sched.Sharing, ranks, sizes []int) []Case {
	var cases []Case
	for _, bytes := range sizes {
		for _, sharing := range paths {
			for _, p := range ranks {
				cases = append(cases, Case{collective, sharing, p, bytes})
			}
		}
	}
	return cases
}

func parseList[T any](flag, list string, parse func(string) (T, error)) ([]T, error) {
	var values []T
	for item := range strings.SplitSeq(list, ",") {
		value, err := parse(strings.ToLower(strings.TrimSpace(item)))
		if err != nil {
			return nil, fmt.Errorf("-%s has %q: %w", flag, item, err)
		}
		values = append(values, value)
	}
	return values, nil
}

func allCollectives() string {
	var names []string
	for c := range call.Collectives {
		names = append(names, c.String())
	}
	return strings.Join(names, ",")
}

func parseCollective(name string) (call.Collective, error) {
	for c := range call.Collectives {
		if strings.EqualFold(name, c.String()) {
			return c, nil
		}
	}
	return 0, fmt.Errorf("want one of %s", allCollectives())
}

func parsePath(name string) (sched.Sharing, error) {
	for sharing, known := range pathNames {
		if name == known {
			return sharing, nil
		}
	}
	return 0, errors.New("want goroutines or processes")
}

func parseRanks(text string) (int, error) {
	ranks, err := strconv.ParseUint(text, 10, 16)
	if err != nil || ranks < 2 {
		return 0, errors.New("want a number from 2 to 65535")
	}
	return int(ranks), nil
}

func parseSize(text string) (int, error) {
	unit := 1
	if digits, ok := strings.CutSuffix(text, "k"); ok {
		text, unit = digits, 1<<10
	} else if digits, ok := strings.CutSuffix(text, "m"); ok {
		text, unit = digits, 1<<20
	}
	n, err := strconv.ParseUint(text, 10, 32)
	bytes := int(n) * unit
	if err != nil || bytes == 0 || bytes%elementBytes != 0 || bytes > 1<<30 {
		return 0, fmt.Errorf("want a multiple of %d up to 1024M, such as 64 or 32K", elementBytes)
	}
	return bytes, nil
}
