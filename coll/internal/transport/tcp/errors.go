package tcp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// ErrRefused means that the other end is there, and that trying again would not help.
var ErrRefused = errors.New("it refused the handshake")

var (
	errToken        = fmt.Errorf("%w: it belongs to another job, or has another ALLFOLD_TOKEN", ErrRefused)
	errStranger     = fmt.Errorf("%w: another program listens there", ErrRefused)
	errOnlyTheirTLS = fmt.Errorf("%w: it uses TLS, and this rank does not: pass WithTLS on all ranks or on none", ErrRefused)
	errOnlyOurTLS   = fmt.Errorf("%w: it does not use TLS, and this rank does: pass WithTLS on all ranks or on none", ErrRefused)
	errCertificate  = fmt.Errorf("%w of TLS", ErrRefused)

	errBacklog = errors.New("its host answers, but the connection timed out: the process is stopped, or a firewall drops that port")
)

// isBroken reports whether a handshake has failed because its connection did, as when a forwarder has nobody behind it yet.
func isBroken(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	failedIO := ok && (op.Op == "read" || op.Op == "write")
	return failedIO || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed)
}

// isUnreachable reports whether the peer's host has not answered, which says nothing about the peer.
func isUnreachable(err error) bool {
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.EHOSTDOWN, syscall.ENETDOWN:
		return true
	}
	return os.IsTimeout(err)
}

// A silenceError says that a host has not answered for PeerTimeout. Its ranks may be alive.
type silenceError struct {
	timeout time.Duration
	last    error
}

func (e silenceError) Error() string {
	return fmt.Sprintf("no answer for %v (ALLFOLD_PEER_TIMEOUT): %v", e.timeout, e.last)
}

func (silenceError) Timeout() bool { return true }

// explainTLS classifies the error of a dialer with TLS.
func explainTLS(err error) error {
	if err == nil || isBroken(err) || errors.Is(err, ErrRefused) {
		return err
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return errOnlyOurTLS
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Errorf("%w: %w: set ServerName in WithTLS to a name that every rank's certificate has", errCertificate, err)
	}
	return fmt.Errorf("%w: %w", errCertificate, err)
}

const (
	// shortageTime is how long descriptors may be out before that is an error. A busy server frees some all the time.
	shortageTime = 500 * time.Millisecond
	retryPause   = 10 * time.Millisecond
)

// IsShortage reports whether this process or its host has run out of descriptors or memory.
func IsShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.EMFILE || errno == syscall.ENFILE || errno == syscall.ENOBUFS || errno == syscall.ENOMEM
}

func explainShortage(err error) error {
	if errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("%w (raise ulimit -n)", err)
	}
	return err
}

// outlastShortage retries a call that fails from a shortage, for up to shortageTime.
func outlastShortage[T any](try func() (T, error)) (T, error) {
	value, err := try()
	for tries := shortageTime / retryPause; tries > 0 && IsShortage(err); tries-- {
		time.Sleep(retryPause)
		value, err = try()
	}
	return value, err
}

// unmaskShortage corrects a resolver, which says "no such host" when it cannot open its files.
func unmaskShortage(err error) error {
	if _, lookup := errors.AsType[*net.DNSError](err); lookup {
		file, openErr := os.Open(os.DevNull)
		file.Close()
		if IsShortage(openErr) {
			return openErr
		}
	}
	return err
}
