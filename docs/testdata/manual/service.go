package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
	"github.com/allfold/allfold/kernels"
)

// Snippet: guide.md func serve

// lastAnswered holds up the first query, which shows that queries run at once.
var lastAnswered = make(chan struct{})

func search(ctx context.Context, rank int, q *Query) (int, error) {
	switch {
	case q.ID == "fails" && rank == 2:
		return 0, errors.New("the disk is gone")
	case q.ID == "fails", q.ID == "hangs", q.ID == "late" && rank == 1:
		<-ctx.Done()
		return 0, ctx.Err()
	case q.ID == "first":
		<-lastAnswered
	}
	n, _ := strconv.Atoi(q.ID)
	return n * rank, nil
}

// service has queries that succeed before, beside and after one that fails and one that is late.
func service(ctx context.Context, c *coll.Comm) error {
	if c.Rank() > 0 {
		return serve(ctx, c, nil, nil)
	}
	const numbered = 50
	queries, verdicts := make(chan *Query, numbered+4), make(chan error, numbered+4)
	queries <- &Query{"first", time.Hour}
	queries <- &Query{"fails", time.Hour}
	queries <- &Query{"late", 20 * time.Millisecond}
	for n := range numbered {
		queries <- &Query{strconv.Itoa(n), time.Hour}
	}
	err := serve(ctx, c, queries, func(q *Query, total int, err error) {
		verdicts <- judge(q, total, err)
		switch q.ID {
		case "late":
			queries <- &Query{"last", time.Hour}
			close(queries)
		case "last":
			close(lastAnswered)
		}
	})
	err = expect(err, len(verdicts), numbered+4)
	for len(verdicts) > 0 {
		err = errors.Join(err, <-verdicts)
	}
	return err
}

func judge(q *Query, total int, err error) error {
	n, _ := strconv.Atoi(q.ID)
	right := err == nil && total == n*(1+2+3)
	switch q.ID {
	case "fails":
		right = err != nil && strings.Contains(err.Error(), "the disk is gone")
	case "late":
		right = errors.Is(err, context.DeadlineExceeded)
	}
	if !right {
		return fmt.Errorf("query %s gave %d, %v", q.ID, total, err)
	}
	return nil
}

// cancelledService cancels only rank 0, while a query hangs on all ranks.
func cancelledService(ctx context.Context, c *coll.Comm) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queries := make(chan *Query, 2)
	queries <- &Query{"hangs", time.Hour}
	queries <- &Query{"1", time.Hour}
	err := serve(ctx, c, queries, func(*Query, int, error) { cancel() })
	if !errors.Is(err, context.Canceled) {
		return fmt.Errorf("serve returned %v", err)
	}
	return nil
}
