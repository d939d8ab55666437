package boot

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

func TestClientThatFailsTheExchange(t *testing.T) {
	for text, test := range map[string]struct {
		version int
		kind    error
	}{"rank 2 left during Join": {wire.Version, fault.ErrPeerLost}, "rank 2 has wire version 99": {99, fault.ErrMismatch}} {
		security := &tcp.Security{Token: "secret", PeerTimeout: time.Minute}
		listener, err := security.Listen("127.0.0.1:0", 3)
		if err != nil {
			t.Fatal(err)
		}
		root, address := newRoot(listener, 3), listener.Addr().String()
		conn, err := security.Dial(t.Context(), address)
		if err != nil || errors.Join(tcp.SendJSON(conn, greeting{test.version, 2, 3}), conn.Close()) != nil {
			t.Fatal(err)
		}
		if _, err := root.allgather(t.Context(), record{}); !errors.Is(err, test.kind) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
		root.close()
	}
}
