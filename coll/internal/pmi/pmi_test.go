package pmi

import (
	"io"
	"strings"
	"testing"
)

type script struct {
	io.Reader
	writes []string
}

func (s *script) Write(p []byte) (int, error) {
	s.writes = append(s.writes, string(p))
	return len(p), nil
}

const replies = "cmd=response_to_init rc=0 pmi_version=1\nkvsname=job cmd=my_kvsname\ncmd=get_result  value=a=b rc=0\ncmd=put_result rc=-1 msg=full\n"

func TestRepliesAreParsedByKey(t *testing.T) {
	s := &script{Reader: strings.NewReader(replies)}
	c, err := Start(s)
	if err != nil {
		t.Fatal(err)
	}
	value, err := c.Get("k")
	if value != "a=b" || err != nil || c.Put("k", strings.Repeat("v", lineBytes)) == nil || c.Put("k", "v") == nil {
		t.Errorf("got %q, %v, or a bad put passed", value, err)
	}
	const want = "cmd=init pmi_version=1 pmi_subversion=1\n|cmd=get_my_kvsname\n|cmd=get kvsname=job key=k\n|cmd=put kvsname=job key=k value=v\n"
	if got := strings.Join(s.writes, "|"); got != want {
		t.Errorf("wrote %q", got)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(replies)
	f.Fuzz(func(t *testing.T, input string) {
		s := &script{Reader: strings.NewReader(input)}
		if c, err := Start(s); err == nil {
			if value, err := c.Get("k"); err == nil && !strings.Contains(input, value) {
				t.Errorf("got %q, which nobody sent", value)
			}
		}
		for _, line := range s.writes {
			if len(line) >= lineBytes || strings.Index(line, "\n") != len(line)-1 {
				t.Errorf("wrote %q", line)
			}
		}
	})
}
