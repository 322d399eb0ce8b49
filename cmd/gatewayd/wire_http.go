package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/gateway/hooks"
	"gatewayd/internal/server"
	"gatewayd/internal/server/api"
	"gatewayd/internal/server/completions"
	"gatewayd/internal/server/guard"
)

// httpServers holds the daemon's listeners, routers and HTTP servers.
type httpServers struct {
	token     string
	guard     *guard.Guard
	hooks     *hooks.Service
	main, ops net.Listener // ops is nil without http.ops_listen
	routes    struct{ main, ops chi.Router }
	servers   []*server.Server
}

// listen opens the ports. Requests wait there until [daemon.serveHTTP].
func (d *daemon) listen() (err error) {
	h := &d.http
	cfg := d.config.HTTP
	h.token, err = server.Token(cfg, d.dataDir)
	if err != nil {
		return err
	}
	d.secrets.Keep(h.token)
	h.main, err = net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("http.listen: %w", err)
	}
	if cfg.OpsListen == "" {
		return nil
	}
	h.ops, err = net.Listen("tcp", cfg.OpsListen)
	if err != nil {
		return errors.Join(fmt.Errorf("http.ops_listen: %w", err), h.main.Close())
	}
	return nil
}

// closeListeners closes the ports after a failed start, when no server owns them yet.
func (h *httpServers) closeListeners() error {
	if h.ops == nil {
		return h.main.Close()
	}
	return errors.Join(h.main.Close(), h.ops.Close())
}

func (d *daemon) serveHTTP(ctx context.Context) {
	h := &d.http
	cfg := d.config.HTTP
	h.guard = guard.New(guard.Options{Token: h.token, PublicURL: cfg.PublicURL, Store: d.store, Log: d.log, Registerer: d.metrics.registry})
	d.applyAccess(ctx, d.config)
	h.hooks = hooks.NewService(d.store, d.gateway.Bot, d.metrics.registry)
	h.hooks.Apply(d.config.Hooks)
	h.routes.main, h.routes.ops = server.Routes(cfg, server.Parts{
		Health: d.gateway, Webhooks: d.gateway, Metrics: d.metrics.registry, OAuth: d.accounts,
		Guard:       h.guard,
		Hooks:       h.hooks,
		Log:         d.log,
		API:         d.newAPI().Routes,
		Completions: (&completions.Service{Started: time.Now(), Gateway: d.gateway, Log: d.log}).Routes,
	})
	h.servers = append(h.servers, server.Serve(h.main, h.routes.main, d.log))
	if h.ops != nil {
		h.servers = append(h.servers, server.Serve(h.ops, h.routes.ops, d.log))
	}
}

func (d *daemon) newAPI() *api.API {
	return &api.API{
		Version: buildVersion(), Started: time.Now(), Gateway: d.gateway, Store: d.store, WebChat: d.web, Log: d.log,
		Knowledge: d.knowledge.Library,
		Meter: func() api.Meter {
			now := d.metrics.models.Snapshot()
			return api.Meter{TokensPerSecond: now.TokensPerSecond, ActiveStreams: now.ActiveStreams}
		},
	}
}

// printLoginLink prints the console's login link if out is a terminal. The link holds the token, so it is never logged.
func (d *daemon) printLoginLink(out io.Writer) {
	if isTerminal(out) {
		fmt.Fprintf(out, "Console: %s\n", server.LoginLink(d.config.HTTP, d.http.address(), d.http.token))
	}
}

func (h *httpServers) address() string { return h.main.Addr().String() }

func (h *httpServers) shutdown(ctx context.Context) {
	for _, s := range h.servers {
		s.Shutdown(ctx)
	}
}
