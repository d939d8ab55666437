package fuzz

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"os"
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
	template := &x509.Certificate{SerialNumber: wide(1), DNSNames: []string{"job"}, NotAfter: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)}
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
	return []coll.WorldOption{coll.WithTLS(config)}, nil
}
