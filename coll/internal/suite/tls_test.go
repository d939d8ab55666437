package suite

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
)

// tlsOptions derives a certificate from TEST_TLS, so that ranks with the same value trust each other.
func tlsOptions() ([]coll.WorldOption, error) {
	if os.Getenv("TEST_TLS") == "" {
		return nil, nil
	}
	seed := sha256.Sum256([]byte(os.Getenv("TEST_TLS")))
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{"job", "localhost"}, NotAfter: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{ServerName: "job", RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	config.RootCAs.AddCert(certificate)
	switch os.Getenv("TEST_TLS_FLAW") {
	case "trusts no client":
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	case "no ServerName":
		config.ServerName = ""
	}
	return []coll.WorldOption{coll.WithTLS(config)}, nil
}

// A refused rank learns the cause without waiting. Rank 0 takes it for a stranger, and gives the cause at its deadline.
func TestTLSRefusals(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		root, client         []string
		rootSays, clientSays string
	}{
		{[]string{"TEST_TLS=a"}, nil, "does not look like a TLS handshake", "it uses TLS, and this rank does not"},
		{nil, []string{"TEST_TLS=a"}, "never arrived", "it does not use TLS, and this rank does"},
		{[]string{"TEST_TLS=a"}, []string{"TEST_TLS=b"}, "tls: ", "of TLS: tls: failed to verify certificate"},
		{[]string{"TEST_TLS=a", "TEST_TLS_FLAW=trusts no client"}, []string{"TEST_TLS=a"}, "unknown authority", "of TLS: remote error: tls: "},
	} {
		j := newJob(t, "barrier", 2, "ALLFOLD_JOIN_TIMEOUT=3s")
		defer failWith(t, test.rootSays, j.with(test.root...).start(0))
		client := j.with(test.client...).start(1)
		failWith(t, test.clientSays, client)
		if strings.Contains(client.output.String(), "deadline") {
			t.Errorf("it waited: %s", &client.output)
		}
	}
	byName := "ALLFOLD_ADDR=" + strings.Replace(freeAddress(), "127.0.0.1", "localhost", 1)
	j := newJob(t, "barrier", 3, byName, "TEST_TLS=a", "TEST_TLS_FLAW=no ServerName")
	succeed(t, j.startAll(3)...) // shared memory needs no more connections
	ranks := j.with("ALLFOLD_TRANSPORT=tcp").startAll(3)
	failWith(t, "set ServerName", ranks...)
	for _, p := range ranks {
		if !strings.Contains(p.output.String(), ": Join: ") {
			t.Errorf("it failed only after Join: %s", &p.output)
		}
	}
}
