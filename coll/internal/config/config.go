// Package config is what a coll.WorldOption sets. It lets the packages below coll make options and errors.
package config

import (
	"crypto/tls"

	"github.com/allfold/allfold/coll/internal/boot"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A Config describes a world.
type Config struct {
	Environ   []string
	Nodes     []int
	TLS       *tls.Config
	Observers []func(rank int, r *progress.Record)
	// Rendezvous, if it is set, replaces the variables of launchers.
	Rendezvous *boot.Rendezvous
	// Meet, if it is set, finds the job instead of the environment.
	Meet func(settings string) (*boot.Job, error)
}

// An Option changes a Config.
type Option func(*Config)

// Export returns a fault as a *coll.Error. Package coll sets it.
var Export func(*fault.Fault) error
