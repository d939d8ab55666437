package tcp

import (
	"bytes"
	"io"
	"testing"
)

type recording struct {
	*bytes.Reader
	io.Writer
}

// No recording can pass, since each side picks a fresh nonce.
func FuzzHandshake(f *testing.F) {
	security := &Security{Token: "secret"}
	old := make([]byte, nonceBytes)
	f.Add(append(old, security.proof("dialer", old, old)...))
	f.Add(append([]byte(magic+string(old)), security.proof("listener", old, old)...))
	f.Add([]byte("\xff\xff\xff\x0f{}"))
	f.Fuzz(func(t *testing.T, input []byte) {
		stranger := bytes.NewReader(input)
		if security.challenge(recording{stranger, io.Discard}) == nil || len(input)-stranger.Len() > 64 {
			t.Error("the listener accepted a stranger, or read too much")
		}
		if security.answer(recording{bytes.NewReader(input), io.Discard}) == nil {
			t.Error("the dialer accepted a stranger")
		}
		if _, err := ReceiveJSON[hello](bytes.NewReader(input)); err == nil && len(input) < 6 {
			t.Error("a hello from nothing")
		}
	})
}
