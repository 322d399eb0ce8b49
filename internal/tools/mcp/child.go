package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// exitGrace is what a child gets to exit after its input ends, and again after SIGTERM.
	exitGrace = time.Second
	// maxUnread is how many messages may wait for a child to read them.
	maxUnread = 4096
)

// inheritedVariables lists the only variables of the daemon's environment that a child sees.
func inheritedVariables() []string {
	return []string{
		"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "TEMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA",
	}
}

func environment(extra []string) []string {
	env := []string{} // to os/exec, nil means the daemon's whole environment
	for _, name := range inheritedVariables() {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, extra...)
}

// child is a server's process, the leader of a process group of its own.
type child struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	unread  chan []byte
	output  *output
	exited  chan struct{}
	running sync.WaitGroup
}

func (d dialer) spawn() (*child, error) {
	c := &child{
		cmd:    exec.Command(d.config.Command[0], d.config.Command[1:]...),
		unread: make(chan []byte, maxUnread),
		output: newOutput(d),
		exited: make(chan struct{}),
	}
	c.cmd.Env = environment(d.config.Env)
	c.cmd.SysProcAttr = newProcessGroup()
	c.cmd.Stdout = &c.output.stdout
	c.cmd.Stderr = &c.output.stderr
	c.cmd.WaitDelay = exitGrace // a descendant may keep the pipes open
	var err error
	c.stdin, err = c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	started := make(chan error)
	c.running.Go(func() { c.run(started) })
	if err := <-started; err != nil {
		if len(d.config.Command) == 1 && strings.Contains(d.config.Command[0], " ") {
			err = fmt.Errorf(`%w; write command as a list: ["program", "argument"]`, err)
		}
		return nil, err
	}
	c.running.Go(c.writeInput)
	return c, nil
}

func (c *child) run(started chan<- error) {
	// Linux kills the child when the thread that started it ends, so this goroutine keeps the thread until then.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := c.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	_ = c.cmd.Wait() // ProcessState holds the same information
	killGroup(c.cmd.Process)
	c.output.finish(fmt.Errorf("the process ended (%v)", c.cmd.ProcessState))
	close(c.exited)
}

func (c *child) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: c.output.messages, Writer: c, MaxLineLength: -1} // output has the limit
}

// Write queues a message. Writing to a full pipe would hold a call past its timeout.
func (c *child) Write(message []byte) (int, error) {
	select {
	case c.unread <- slices.Clone(message):
		return len(message), nil
	default:
		return 0, errors.New("the process does not read its input")
	}
}

func (c *child) writeInput() {
	for {
		select {
		case message := <-c.unread:
			_, _ = c.stdin.Write(message) // a child that cannot be written to has exited, or will miss a ping
		case <-c.exited:
			return
		}
	}
}

// Close ends the child's input, which asks it to exit.
func (c *child) Close() error {
	_ = c.stdin.Close() // it is already closed if the child has exited
	return nil
}

// stop ends the process group and waits for the child. It closes the input first, then sends SIGTERM, then
// SIGKILL.
func (c *child) stop() {
	_ = c.Close()
	c.output.messages.Close()
	for _, escalate := range []func(*os.Process){terminateGroup, killGroup} {
		select {
		case <-c.exited:
		case <-time.After(exitGrace):
			escalate(c.cmd.Process)
		}
	}
	c.running.Wait()
}

// withRecentOutput adds the end of what the child has logged to an error.
func (c *child) withRecentOutput(err error) error {
	if recent := c.output.recentOutput(); recent != "" {
		return fmt.Errorf("%w; its last output: %s", err, recent)
	}
	return err
}
