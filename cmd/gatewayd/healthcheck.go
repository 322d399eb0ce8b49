package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gatewayd/internal/config"
	"gatewayd/internal/outbound"
)

const (
	healthcheckTimeout = 5 * time.Second
	maxHealthReport    = 64 << 10
)

func newHealthcheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "healthcheck",
		Short: "Ask the running daemon whether it works",
		Long: "Ask the daemon at http.ops_listen, or else http.listen, for /healthz, and exit 0 only if it is well.\n" +
			"If the configuration is faulty, GATEWAYD_HTTP_OPS_LISTEN or GATEWAYD_HTTP_LISTEN will do.",
		Args: cobra.NoArgs,
	}
	load := configFlag(cmd)
	ready := cmd.Flags().Bool("ready", false, "ask /readyz: can every bot hear and send, and does the store answer?")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listen, err := probeAddress(load)
		if err != nil {
			return err
		}
		address, err := localAddress(listen)
		if err != nil {
			return usageError{fmt.Errorf("http.listen: %w", err)}
		}
		path := "/healthz"
		if *ready {
			path = "/readyz"
		}
		if err := probe(cmd.Context(), "http://"+address+path); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "ok")
		return err
	}
	return cmd
}

// probeAddress returns the address on which the daemon serves its probes. If the configuration is faulty it
// falls back on the environment, since a daemon that refused to reload that configuration still runs.
func probeAddress(load func() (*config.Config, error)) (string, error) {
	cfg, err := load()
	if err == nil {
		return cmp.Or(cfg.HTTP.OpsListen, cfg.HTTP.Listen), nil
	}
	listen := strings.TrimSpace(cmp.Or(os.Getenv("GATEWAYD_HTTP_OPS_LISTEN"), os.Getenv("GATEWAYD_HTTP_LISTEN")))
	if listen != "" {
		return listen, nil
	}
	return "", err
}

// localAddress returns the address at which this machine reaches a listener, which may be bound to every interface.
func localAddress(listen string) (string, error) {
	host, port, err := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), err
}

// probe returns an error, with the problems that the daemon lists, unless url answers 200.
func probe(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, healthcheckTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	transport := outbound.NewTransport(1)
	transport.Proxy = nil // the daemon is on this machine
	transport.DisableKeepAlives = true
	resp, err := transport.RoundTrip(req) // unlike a client, this follows no redirect
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", url, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	problems, _ := io.ReadAll(io.LimitReader(resp.Body, maxHealthReport)) // the status is reported even if the body cannot be read
	return fmt.Errorf("%s answers %s:\n%s", url, resp.Status, strings.TrimSpace(string(problems)))
}
