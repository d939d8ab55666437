package boot

import (
	"fmt"
	"testing"
)

func TestTableHasEqualRecordsOnce(t *testing.T) {
	records := make([]record, 100)
	for rank := range records {
		records[rank] = record{Profile: Profile{Host: fmt.Sprint(rank % 3)}, Address: fmt.Sprint("127.0.0.1:", rank)}
	}
	table := newTable(records)
	if len(table.Distinct) != 3 {
		t.Errorf("%d records for three hosts", len(table.Distinct))
	}
	for rank, want := range records {
		if got := table.of(rank).Profile; got != want.Profile || table.Addresses[rank] != want.Address {
			t.Errorf("rank %d has %v at %s, want %v", rank, got, table.Addresses[rank], want)
		}
	}
}
