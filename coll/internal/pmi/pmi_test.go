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
	c := New(s)
	if err := c.Start(); err != nil {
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

func TestIdentify(t *testing.T) {
	for rank, valid := range map[string]bool{"2": true, "3": false, "-1": false, "": false} {
		s := &script{Reader: strings.NewReader("cmd=initack\ncmd=set size=3\ncmd=set rank=" + rank + "\ncmd=set debug=0\n")}
		got, size, err := New(s).Identify(7)
		if (err == nil) != valid || valid && (got != 2 || size != 3) || s.writes[0] != "cmd=initack pmiid=7\n" {
			t.Errorf("rank=%s: got rank %d of %d, %v, after %q", rank, got, size, err, s.writes)
		}
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(replies)
	f.Fuzz(func(t *testing.T, input string) {
		s := &script{Reader: strings.NewReader(input)}
		if c := New(s); c.Start() == nil {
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
