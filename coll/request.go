package coll

import "errors"

// A Request is a call that [Plan.Start] has begun. A nil or zero Request is done, and has succeeded.
type Request struct {
	done   chan struct{}
	err    error
	status Status
}

var (
	alreadyDone = func() chan struct{} {
		done := make(chan struct{})
		close(done)
		return done
	}()
	errGoexit = errors.New("an op exited the request's goroutine")
)

func failed(err error) *Request { return &Request{done: alreadyDone, err: err} }

// start runs work on a goroutine of its own, which is what makes a request advance by itself.
func start(work func(*Request) error) *Request {
	r := &Request{done: make(chan struct{}), err: errGoexit}
	go func() {
		defer close(r.done)
		r.err = work(r)
	}()
	return r
}

// Done returns a channel that is closed once the call has ended.
func (r *Request) Done() <-chan struct{} {
	if r == nil || r.done == nil {
		return alreadyDone
	}
	return r.done
}

func (r *Request) isDone() bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

// Wait waits for the call to end, and returns its error.
func (r *Request) Wait() error {
	if r == nil {
		return nil
	}
	<-r.Done()
	return r.err
}

// Status waits for a receive to end, and describes its message.
func (r *Request) Status() Status {
	if r == nil || r.Wait() != nil {
		return Status{}
	}
	return r.status
}

// WaitAll waits for all the requests, and returns the error of the first in the list that failed.
func WaitAll(requests ...*Request) (first error) {
	for _, r := range requests {
		if err := r.Wait(); first == nil {
			first = err
		}
	}
	return first
}
