package rig

import (
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"
)

const startTimeout = 2 * time.Minute

// Start runs the gateway, for the first time or again, and waits until it can hear: until each bot's
// long connection is up or, if it has replicas, a bot with a webhook or no bot, until /readyz answers 200.
func (r *Rig) Start() error {
	if err := r.Launch(); err != nil {
		return err
	}
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if r.hears() {
			return nil
		}
		if !r.Running() {
			return fmt.Errorf("the gateway ended before it was ready (%v):\n%s", r.process.cmd.ProcessState, r.LogTail())
		}
	}
	return fmt.Errorf("the gateway was not ready after %v:\n%s", startTimeout, r.LogTail())
}

// Launch runs the gateway and waits for nothing.
func (r *Rig) Launch() (err error) {
	if r.Running() {
		return errors.New("the gateway is already running")
	}
	for _, app := range r.apps {
		if !r.replicated {
			app.DropSockets() // the last run's must not pass for readiness
		}
	}
	r.process, err = startProcess(r.serveCommand(), r.options.LogFile)
	return err
}

func (r *Rig) hears() bool {
	var sockets, webhooks int
	for name, app := range r.apps {
		switch bot := "bots." + name; {
		case r.config[bot+".app_id"] == nil:
		case r.config[bot+".mode"] == "webhook":
			webhooks++
		case app.Connections() == 0:
			return false
		default:
			sockets++
		}
	}
	if sockets > 0 && webhooks == 0 && !r.replicated {
		return true
	}
	resp, err := r.Get("/readyz")
	return err == nil && resp.Status == http.StatusOK
}

// Running reports whether the gateway's main process is alive.
func (r *Rig) Running() bool { return r.process != nil && r.process.running() }

// Signal sends sig to the gateway's main process.
func (r *Rig) Signal(sig syscall.Signal) error {
	if !r.Running() {
		return errors.New("the gateway is not running")
	}
	return r.process.cmd.Process.Signal(sig)
}

// Wait waits for the gateway to end and returns its exit status, or -1 if a signal ended it.
func (r *Rig) Wait(timeout time.Duration) (status int, err error) {
	if r.process == nil {
		return 0, errors.New("the gateway was never started")
	}
	select {
	case <-r.process.exited:
		return r.process.cmd.ProcessState.ExitCode(), nil
	case <-time.After(timeout):
		return 0, fmt.Errorf("the gateway was still running after %v", timeout)
	}
}

// Stop sends SIGTERM and expects the gateway to exit with status 0. If it is late, Stop kills it and says so.
func (r *Rig) Stop(timeout time.Duration) error {
	if err := r.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	defer r.Kill()
	status, err := r.Wait(timeout)
	if err != nil {
		return fmt.Errorf("SIGTERM: %w", err)
	}
	if status != 0 {
		return fmt.Errorf("SIGTERM: the gateway ended with %v", r.process.cmd.ProcessState)
	}
	return nil
}

// Kill sends SIGKILL to the gateway and its descendants, and waits until it is gone.
func (r *Rig) Kill() {
	if r.process != nil {
		r.process.kill()
	}
}

// Usage sums the resources of the gateway and its descendants.
func (r *Rig) Usage() (total Usage) {
	if !r.Running() {
		return total
	}
	for _, p := range processTree(r.process.cmd.Process.Pid) {
		total.RSS += p.RSS
		total.CPU += p.CPU
	}
	return total
}

// HasChildren reports whether the running gateway has a child process.
func (r *Rig) HasChildren() bool { return len(processTree(r.PID())) > 1 }

// PID is the process id of the gateway's latest run.
func (r *Rig) PID() int { return r.process.cmd.Process.Pid }
