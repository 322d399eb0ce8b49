package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/server"
	"gatewayd/internal/server/api"
	"gatewayd/internal/server/completions"
	"gatewayd/internal/server/guard"
)

// A front is the daemon's HTTP side.
type front struct {
	token     string
	main, ops net.Listener // ops is nil without http.ops_listen
	routes    struct{ main, ops chi.Router }
	servers   []*server.Server
}

// listen takes the ports, and answers nothing yet.
func (d *daemon) listen() (err error) {
	f, cfg := &d.front, d.config.HTTP
	if f.token, err = server.Token(cfg, d.dataDir); err != nil {
		return err
	}
	d.secrets.Keep(f.token)
	if f.main, err = net.Listen("tcp", cfg.Listen); err != nil {
		return fmt.Errorf("http.listen: %w", err)
	}
	if cfg.OpsListen == "" {
		return nil
	}
	if f.ops, err = net.Listen("tcp", cfg.OpsListen); err != nil {
		return errors.Join(fmt.Errorf("http.ops_listen: %w", err), f.main.Close())
	}
	return nil
}

// abandon gives up ports that were never served.
func (f *front) abandon() error {
	if f.ops == nil {
		return f.main.Close()
	}
	return errors.Join(f.main.Close(), f.ops.Close())
}

func (d *daemon) serveHTTP() {
	f, cfg := &d.front, d.config.HTTP
	f.routes.main, f.routes.ops = server.Routes(cfg, server.Parts{
		Health: d.gateway, Webhooks: d.gateway, Metrics: d.metrics.registry, OAuth: d.desk,
		Guard:       guard.New(f.token, cfg.PublicURL, d.metrics.registry),
		API:         d.newAPI().Routes,
		Completions: (&completions.Service{Started: time.Now(), Gateway: d.gateway, Log: d.log}).Routes,
	})
	f.servers = append(f.servers, server.Serve(f.main, f.routes.main, d.log))
	if f.ops != nil {
		f.servers = append(f.servers, server.Serve(f.ops, f.routes.ops, d.log))
	}
}

func (d *daemon) newAPI() *api.API {
	return &api.API{
		Version: buildVersion(), Started: time.Now(), Gateway: d.gateway, Store: d.store, WebChat: d.web, Log: d.log,
		Meter: func() api.Meter {
			now := d.metrics.models.Snapshot()
			return api.Meter{TokensPerSecond: now.TokensPerSecond, ActiveStreams: now.ActiveStreams}
		},
	}
}

// invite gives a person at a terminal the link that logs in. It holds the token, so it goes to no log.
func (d *daemon) invite(out io.Writer) {
	if isTerminal(out) {
		fmt.Fprintf(out, "Console: %s\n", server.LoginLink(d.config.HTTP, d.front.address(), d.front.token))
	}
}

func (f *front) address() string { return f.main.Addr().String() }

func (f *front) shutdown(ctx context.Context) {
	for _, s := range f.servers {
		s.Shutdown(ctx)
	}
}
