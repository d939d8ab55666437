//go:build linux && amd64

package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	emulator, compiler = "qemu-x86_64", "gcc"
	// guestVariable is set for the copy of this program that runs under the emulator.
	guestVariable = "COHERENCE_GUEST"
)

//go:embed testdata/plugin.c
var pluginSource string

// emulate counts the cases in a copy of this program under the plugin, and reports each as it ends.
func emulate(cases []Case, report func(Case, Counts)) error {
	directory, err := os.MkdirTemp("", "coherence")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	plugin := filepath.Join(directory, "plugin.so")
	if err := compilePlugin(plugin); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	request, err := json.Marshal(cases)
	if err != nil {
		return err
	}
	guest := exec.Command(emulator, "-cpu", "max", "-plugin", plugin, self)
	guest.Env = append(os.Environ(), guestVariable+"=1", "GODEBUG=asyncpreemptoff=1")
	guest.Stdin, guest.Stderr = bytes.NewReader(request), os.Stderr
	replies, err := guest.StdoutPipe()
	if err != nil {
		return err
	}
	if err := guest.Start(); err != nil {
		return err
	}
	decoder := json.NewDecoder(replies)
	for _, c := range cases {
		var counts Counts
		if err := decoder.Decode(&counts); err != nil {
			replies.Close()
			return fmt.Errorf("no counts for %v: %w", c, errors.Join(err, guest.Wait()))
		}
		report(c, counts)
	}
	return guest.Wait()
}

func compilePlugin(path string) error {
	define := func(name string, value uint64) string { return fmt.Sprintf("-D%s=%#xull", name, value) }
	command := exec.Command(compiler, "-O2", "-shared", "-fPIC", "-o", path, "-x", "c", "-",
		define("LEDGER", ledgerAddress), define("WATCHED", watchedAddress), define("MOST_WATCHED", mostWatched))
	command.Stdin, command.Stderr = strings.NewReader(pluginSource), os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("compiling the plugin: %w", err)
	}
	return nil
}

func isGuest() bool { return os.Getenv(guestVariable) != "" }

// serve is the guest's side of emulate.
func serve(request io.Reader, replies io.Writer) error {
	var cases []Case
	if err := json.NewDecoder(request).Decode(&cases); err != nil {
		return err
	}
	for _, c := range cases {
		counts, err := count(c)
		if err != nil {
			return fmt.Errorf("%v: %w", c, err)
		}
		if err := json.NewEncoder(replies).Encode(counts); err != nil {
			return err
		}
	}
	return nil
}
