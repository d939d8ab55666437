// Package config is what a coll.WorldOption sets. It is a package so that others below coll can make options.
package config

// A Config describes a world.
type Config struct {
	Environ []string
	Nodes   []int
}

// An Option changes a Config.
type Option func(*Config)
