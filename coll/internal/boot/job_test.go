package boot

import "testing"

func TestLoadCountsMasksAndQuotas(t *testing.T) {
	shared := Profile{Host: "a", CPUs: "0-7", Cgroup: "job"}
	ownCgroup := Profile{Host: "a", CPUs: "0-7", Cgroup: "other"}
	elsewhere := Profile{Host: "b", CPUs: "0-7", Cgroup: "job"}
	for _, c := range []struct {
		name           string
		others         Profile // five ranks have it
		cpus, quota    int
		oversubscribed bool
		ranksPerCPU    int
	}{
		{"CPUs enough", shared, 8, 0, false, 0},
		{"too few CPUs", shared, 3, 0, true, 2},
		{"a quota that is enough", shared, 8, 6, false, 0},
		{"too low a quota", shared, 8, 2, true, 3},
		{"a quota of its own", ownCgroup, 8, 2, false, 0},
		{"a host of its own", elsewhere, 3, 2, false, 0},
	} {
		profiles := []Profile{shared, c.others, c.others, c.others, c.others, c.others}
		oversubscribed, ranksPerCPU := load(profiles, shared, c.cpus, c.quota)
		if oversubscribed != c.oversubscribed || ranksPerCPU != c.ranksPerCPU {
			t.Errorf("%s: got %v and %d; want %v and %d", c.name, oversubscribed, ranksPerCPU, c.oversubscribed, c.ranksPerCPU)
		}
	}
}
