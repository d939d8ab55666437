// Package config is what a coll.WorldOption sets. It is a package so that others below coll can make options.
package config

import (
	"crypto/tls"

	"github.com/allfold/allfold/coll/internal/boot"
)

// A Config describes a world.
type Config struct {
	Environ []string
	Nodes   []int
	TLS     *tls.Config
	// Meet, if it is set, finds the job instead of the environment.
	Meet func(settings string) (*boot.Job, error)
}

// An Option changes a Config.
type Option func(*Config)
