package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

// A signal cannot be answered, so `systemctl reload` would succeed whatever the daemon made of its configuration.
// Under systemd and Compose the daemon therefore also listens on a socket: each connection asks for a reload, and is told its outcome.

const (
	unitRuntimeDirectory = "/run/gatewayd"
	reloadSocketName     = "reload.sock"
	// outcomeTimeout bounds the writing of an outcome to a client that does not read.
	outcomeTimeout = time.Second
)

// runtimeDirectory returns the folder that systemd or Compose has made for the service's sockets, or "".
func runtimeDirectory() string {
	first, _, _ := strings.Cut(os.Getenv("RUNTIME_DIRECTORY"), ":")
	return first
}

// A reloadOutcome is the daemon's answer on the socket.
type reloadOutcome struct {
	// Refusal is empty if the configuration is in force.
	Refusal string `json:"refusal"`
	// NeedRestart lists the changed settings that take effect only at the next start.
	NeedRestart []string `json:"need_restart,omitempty"`
}

func newReloadCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reload",
		Short: "Have the running service load its configuration again, and fail if it refuses",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			needRestart, err := requestReload(cmd.Context(), cmp.Or(runtimeDirectory(), unitRuntimeDirectory))
			if err != nil {
				return err
			}
			summary := "The configuration is in force."
			if len(needRestart) > 0 {
				summary = "The configuration is reloaded, but the changes to these settings need a restart: " + strings.Join(needRestart, ", ")
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), summary)
			return err
		},
	}
}

func requestReload(ctx context.Context, dir string) (needRestart []string, err error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "unix", filepath.Join(dir, reloadSocketName))
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("cannot reach the service without root: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the service: start it, or send SIGHUP to a daemon that neither systemd nor Compose runs: %w", err)
	}
	defer conn.Close()
	var outcome reloadOutcome
	if err := json.NewDecoder(conn).Decode(&outcome); err != nil {
		return nil, fmt.Errorf("the daemon stopped before it had reloaded: %w", err)
	}
	if outcome.Refusal != "" {
		return nil, errors.New("the daemon refused the configuration: " + outcome.Refusal)
	}
	return outcome.NeedRestart, nil
}

// A reloadSocket hands over the connections of those who ask for a reload.
type reloadSocket struct {
	// requests is nil if there is no socket.
	requests chan net.Conn
	stop     func()
}

// listenForReloads opens the socket in dir, unless dir is empty. Only its stop ends it; ctx does not.
func listenForReloads(ctx context.Context, dir string) (reloadSocket, error) {
	none := reloadSocket{stop: func() {}}
	if dir == "" {
		return none, nil
	}
	listener, err := net.Listen("unix", filepath.Join(dir, reloadSocketName))
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	requests := make(chan net.Conn)
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			select {
			case requests <- conn:
			case <-ctx.Done():
				conn.Close()
			}
		}
	})
	stop := func() {
		cancel()
		listener.Close()
		accepting.Wait()
	}
	return reloadSocket{requests: requests, stop: stop}, nil
}

// answerReload sends an outcome and closes the connection. A client that has gone needs no answer.
func answerReload(conn net.Conn, outcome reloadOutcome) {
	defer conn.Close()
	_ = conn.SetWriteDeadline(time.Now().Add(outcomeTimeout))
	_ = json.NewEncoder(conn).Encode(outcome)
}
