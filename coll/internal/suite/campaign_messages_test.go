//go:build unix

package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

func init() {
	programs["traffic"] = func(ctx context.Context) error {
		seed, _ := strconv.Atoi(os.Getenv("TEST_SEED"))
		return joined(func(ctx context.Context, c *coll.Comm) error {
			return json.NewEncoder(os.Stdout).Encode(newTraffic(seed).runRank(ctx, c))
		})(ctx)
	}
}

func (s traffic) run(t testkit.Failer) []account {
	accounts := make([]account, s.size)
	if s.transport == "goroutines" {
		runRanks(t, s.size, func(ctx context.Context, c *coll.Comm) error {
			accounts[c.Rank()] = s.runRank(ctx, c)
			return nil
		})
		return accounts
	}
	for rank, p := range newJob(t, "traffic", s.size, fmt.Sprint("TEST_SEED=", s.seed), "ALLFOLD_TRANSPORT="+s.transport).startAll(s.size) {
		err := p.Wait()
		if s.fault == "kill" && rank == s.victim && !p.ProcessState.Exited() {
			accounts[rank].EndedEarly = true
			continue
		}
		err = cmp.Or(err, json.Unmarshal(p.output.Bytes(), &accounts[rank]))
		if err != nil {
			accounts[rank].Impossible = []string{fmt.Sprintf("a crash: %v: %s", err, &p.output)}
		}
	}
	return accounts
}

// judge accounts for every message. The receivers have already checked contents, order and repeats.
func (s traffic) judge(accounts []account) (problem string, outcomes map[string]int) {
	outcomes = map[string]int{}
	arrived := make([]bool, len(s.messages))
	for rank, a := range accounts {
		if len(a.Impossible) > 0 {
			return fmt.Sprintf("rank %d saw %s", rank, a.Impossible[0]), outcomes
		}
		if s.fault == "none" && (len(a.SendErrors)+len(a.RecvErrors) > 0 || a.CloseError != "") {
			return fmt.Sprintf("rank %d had an error without a fault", rank), outcomes
		}
		for _, serial := range a.Received {
			arrived[serial] = true
		}
		outcomes["receive cancelled"] += a.Cancelled
	}
	for serial, m := range s.messages {
		sender, receiver := accounts[m.source], accounts[m.to]
		// A rank that leaves in good order breaks nothing, so it excuses no message to another.
		orderly := s.fault == "none" || s.fault == "leave" && m.to != s.victim
		switch {
		case arrived[serial]:
			outcomes["arrived"]++
		case sender.CloseError != "" && (!orderly || m.source == s.victim):
			outcomes["Close failed"]++
		case orderly:
			return fmt.Sprintf("message %d, %+v, is lost though neither of its ranks had a fault", serial, m), outcomes
		case sender.SendErrors[serial] != "":
			outcomes["send failed"]++
		case receiver.RecvErrors[m.source] != "":
			outcomes["receive failed"]++
		case receiver.EndedEarly:
			outcomes["receiver ended early"]++
		default:
			return fmt.Sprintf("message %d, %+v, is lost, and nobody was told", serial, m), outcomes
		}
	}
	return "", outcomes
}

func messageTrial(t testkit.Failer, seed int) verdict {
	s := newTraffic(seed)
	accounts := s.run(t)
	v := verdict{transport: s.transport, fault: s.fault, victim: s.victim}
	v.problem, v.outcomes = s.judge(accounts)
	for rank, a := range accounts {
		v.reports = append(v.reports, fmt.Sprintf("rank %d received %d; its sends: %.300s; its receives: %v; its Close: %q",
			rank, len(a.Received), fmt.Sprint(a.SendErrors), a.RecvErrors, a.CloseError))
	}
	return v
}
