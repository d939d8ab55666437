// Package pmi is a client of PMI-1, which MPICH's mpiexec and Slurm's pmi2 plug-in serve.
// A command is one line of key=value words, and gets one such line back.
package pmi

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// lineBytes is the most that a server takes in one line.
const lineBytes = 1024

// A Client talks to a launcher.
type Client struct {
	conn    io.Writer
	replies *bufio.Reader
	space   string // the job's key-value space
}

// Start opens the conversation.
func Start(conn io.ReadWriter) (*Client, error) {
	c := &Client{conn: conn, replies: bufio.NewReaderSize(conn, 4*lineBytes)}
	if _, err := c.ask("response_to_init", "init pmi_version=1 pmi_subversion=1"); err != nil {
		return nil, err
	}
	reply, err := c.ask("my_kvsname", "get_my_kvsname")
	c.space = reply["kvsname"]
	return c, err
}

// ask sends a command in one write, and waits for its reply: servers cope with nothing else.
func (c *Client) ask(expected, command string) (map[string]string, error) {
	name, _, _ := strings.Cut(command, " ")
	line := "cmd=" + command + "\n"
	if len(line) >= lineBytes {
		return nil, fmt.Errorf("PMI %s: the command has %d bytes; the limit is %d", name, len(line), lineBytes-1)
	}
	if _, err := io.WriteString(c.conn, line); err != nil {
		return nil, fmt.Errorf("PMI %s: %w", name, err)
	}
	text, err := c.replies.ReadSlice('\n')
	if err != nil {
		return nil, fmt.Errorf("PMI %s: %w", name, err)
	}
	reply := map[string]string{"rc": "0"}
	for word := range strings.FieldsSeq(string(text)) {
		key, value, _ := strings.Cut(word, "=")
		reply[key] = value
	}
	if reply["cmd"] != expected || reply["rc"] != "0" {
		return nil, fmt.Errorf("PMI %s: the launcher answered %q", name, text)
	}
	return reply, nil
}

// Put publishes a value without spaces. Others can get it after the next Barrier.
func (c *Client) Put(key, value string) error {
	_, err := c.ask("put_result", fmt.Sprintf("put kvsname=%s key=%s value=%s", c.space, key, value))
	return err
}

// Barrier waits for all ranks.
func (c *Client) Barrier() error {
	_, err := c.ask("barrier_out", "barrier_in")
	return err
}

// Get returns what some rank has put.
func (c *Client) Get(key string) (string, error) {
	reply, err := c.ask("get_result", fmt.Sprintf("get kvsname=%s key=%s", c.space, key))
	return reply["value"], err
}

// Finalize tells the launcher that this process may now exit.
func (c *Client) Finalize() error {
	_, err := c.ask("finalize_ack", "finalize")
	return err
}
