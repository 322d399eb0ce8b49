package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"gatewayd/internal/workspace"
)

// The names under which the program starts itself.
const (
	roleSupervisor = "gatewayd-shell-supervisor"
	roleConfined   = "gatewayd-shell-confined"
)

// countInterval is how often a command's processes are counted.
const countInterval = 200 * time.Millisecond

// RunChildIfAsked never returns in a process that the shell tool started, and does nothing in
// any other. Call it first thing in main, and in the TestMain of a package that runs the tool.
func RunChildIfAsked() {
	switch os.Args[0] {
	case roleSupervisor:
		status, err := supervise()
		r := report{Status: status}
		if err != nil {
			r.Error = err.Error()
		}
		_ = json.NewEncoder(os.Stderr).Encode(r) // fails only if the daemon is gone
		syscall.Exit(0)                          // os.Exit waits for a second under the race detector
	case roleConfined:
		execShell()
		syscall.Exit(1)
	}
}

// supervise reads a commandSpec from standard input and runs it. It stops the command if standard input
// closes.
func supervise() (status string, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var spec commandSpec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return "", err
	}
	go func() { // ends with the process
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()

	temp, err := os.MkdirTemp(spec.TempParent, "gatewayd-shell-")
	if err != nil { // as in a container with a read-only root
		temp, err = os.MkdirTemp(spec.Workspace, workspace.TempPrefix)
		if err != nil {
			return "", err
		}
	}
	defer func() { _ = workspace.Remove(temp) }() // a leftover folder is no reason to fail the command

	processes, err := start(spec, temp)
	if err != nil {
		return "", err
	}
	defer processes.kill()
	return watch(ctx, processes, spec.MaxProcesses)
}

func watch(ctx context.Context, processes *processTree, limit int) (status string, err error) {
	tick := time.NewTicker(countInterval)
	defer tick.Stop()
	for {
		select {
		case status := <-processes.ended:
			return status, nil
		case <-ctx.Done():
			return "", errors.New("it was stopped")
		case <-tick.C:
			if descendants().tasks() > limit {
				return "", fmt.Errorf("it had more than %d processes and threads (shell.max_processes)", limit)
			}
		}
	}
}

// process is one line of the system's process table.
type process struct {
	id, parent, group, threads int
}

type processTable []process

func (t processTable) tasks() (n int) {
	for _, p := range t {
		n += p.threads
	}
	return n
}
