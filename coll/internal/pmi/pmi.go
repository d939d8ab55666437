// Package pmi is a client of PMI-1, which MPICH's mpiexec and Slurm's pmi2 plug-in serve.
// A command is one line of key=value words, and gets one such line back.
package pmi

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"strconv"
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

// New returns a client. Call Start before any other command but Identify.
func New(conn io.ReadWriter) *Client {
	return &Client{conn: conn, replies: bufio.NewReaderSize(conn, 4*lineBytes)}
}

// Identify comes before Start on a connection to PMI_PORT. It gives the launcher PMI_ID, and learns this process's place.
func (c *Client) Identify(id int) (rank, size int, err error) {
	_, err = c.ask("initack", fmt.Sprint("initack pmiid=", id))
	values := map[string]string{}
	for i := 0; i < 3 && err == nil; i++ { // size, rank and debug
		var reply map[string]string
		reply, err = c.receive("set", "initack")
		maps.Copy(values, reply)
	}
	if err != nil {
		return 0, 0, err
	}
	rank, rankErr := strconv.Atoi(values["rank"])
	size, sizeErr := strconv.Atoi(values["size"])
	if rankErr != nil || sizeErr != nil || rank < 0 || rank >= size {
		return 0, 0, fmt.Errorf("PMI initack: the launcher says that this is rank %q of %q", values["rank"], values["size"])
	}
	return rank, size, nil
}

// Start opens the conversation.
func (c *Client) Start() error {
	if _, err := c.ask("response_to_init", "init pmi_version=1 pmi_subversion=1"); err != nil {
		return err
	}
	reply, err := c.ask("my_kvsname", "get_my_kvsname")
	c.space = reply["kvsname"]
	return err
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
	return c.receive(expected, name)
}

// receive returns the words of a reply, even if that reports a failure.
func (c *Client) receive(expected, name string) (map[string]string, error) {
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
		return reply, fmt.Errorf("PMI %s: the launcher answered %q", name, text)
	}
	return reply, nil
}

// Publish registers a name for this job. Unlike a Put, it shows at once, but not every server has it.
func (c *Client) Publish(name string) error {
	reply, err := c.ask("publish_result", fmt.Sprintf("publish_name service=%s-%s port=1", c.space, name))
	if reply["cmd"] == "publish_result" { // a refusal shows in Published
		return nil
	}
	return err
}

// Published reports whether some rank has called Publish. It may follow a Barrier that was given up.
func (c *Client) Published(name string) (bool, error) {
	reply, err := c.ask("lookup_result", fmt.Sprintf("lookup_name service=%s-%s", c.space, name))
	if reply["cmd"] == "lookup_result" {
		return err == nil && reply["port"] != "", nil
	}
	return false, err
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
