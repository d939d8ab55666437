package main

import (
	"errors"
	"slices"
	"testing"
)

func TestEveryCaseChecksOut(t *testing.T) {
	cases := slices.Concat(libraryCases(inCache), loopCases(100, 1000), axisCases([3]int{64, 3, 3}, [3]int{17, 18, 19}), workerCases(1<<18))
	for _, c := range cases {
		if err := c.prepare(c.n).check(); err != nil {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestCheckRefusesWrongAnswersAndErrors(t *testing.T) {
	for _, call := range []func() (float64, error){
		func() (float64, error) { return 1.001, nil },
		func() (float64, error) { return 1, errors.New("refused") },
	} {
		if scalarTrial(100, call, func() float64 { return 1 }).check() == nil {
			got, err := call()
			t.Errorf("%v, %v passed for 1", got, err)
		}
	}
}
