package main

import (
	"testing"

	"github.com/allfold/allfold/coll"
)

func TestPublishedSums(t *testing.T) {
	if err := coll.Run(t.Context(), 3, rank); err != nil {
		t.Fatal(err)
	}
}
