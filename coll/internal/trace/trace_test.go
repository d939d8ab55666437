package trace

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/allfold/allfold/coll/internal/progress"
)

func TestManyOverlappingCallsKeepTheirTimes(t *testing.T) {
	const calls, overlapping = 1000, 200
	file, err := Create(t.TempDir(), "rank")
	if err != nil {
		t.Fatal(err)
	}
	origin := time.Now()
	track := file.Track(0, origin)
	for i := range calls {
		r := new(progress.Record)
		r.Call, r.Start, r.Duration = "Recv", origin.Add(time.Duration(i)*time.Microsecond), overlapping*time.Microsecond
		track.Add(r)
	}
	track.Close()
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	var events []struct {
		Tid     int
		Ts, Dur float64
	}
	text, _ := os.ReadFile(file.file.Name())
	if err := json.Unmarshal(text, &events); err != nil || len(events) != 1+calls {
		t.Fatalf("%d events: %v", len(events), err)
	}
	ends := map[int]float64{}
	for i, e := range events[1:] {
		if e.Ts != float64(i) || e.Dur != overlapping || e.Ts < ends[e.Tid] {
			t.Fatalf("call %d is %+v, on a thread that is busy until %v", i, e, ends[e.Tid])
		}
		ends[e.Tid] = e.Ts + e.Dur
	}
	if len(ends) != overlapping {
		t.Errorf("%d threads for %d calls at once", len(ends), overlapping)
	}
}
