package wire

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A slowBorrower learns that the body of its first message has gone only when it is made to wait for that.
type slowBorrower struct {
	*recording
	borrowing, returned bool
}

func (b *slowBorrower) Borrowing() bool { return b.borrowing }
func (b *slowBorrower) GiveBack()       { b.borrowing, b.returned = false, true }

func (b *slowBorrower) Write(parts [][]byte) (int, error) {
	switch {
	case b.returned:
		return b.recording.Write(parts)
	case b.borrowing:
		return 0, nil
	}
	b.borrowing = true
	return len(parts[0]), nil
}

func TestBorrowedSendOutlivesItsReceiver(t *testing.T) {
	report, _ := json.Marshal(failure.Notice{Report: &failure.Report{Closed: true}})
	for name, input := range map[string][]byte{"a report": about(notice, 0, len(report), string(report)), "goodbye": about(goodbye, 1, 0, "")} {
		c, n := connect(&slowBorrower{recording: &recording{input, len(input), io.EOF}})
		src := buffer.OfSlice(element, make([]uint16, 10_000))
		if _, err := c.Exchange(t.Context(), &progress.Arguments{Name: "Send", Element: element, Src: src, From: progress.ProcNull, To: 1}); err != nil {
			t.Errorf("%s: a send that was received fails with %v", name, err)
		}
		c.Close()
		n.Close(0)
	}
}
