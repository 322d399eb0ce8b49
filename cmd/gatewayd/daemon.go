package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/documents"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/retention"
	"gatewayd/internal/knowledge"
	feishusource "gatewayd/internal/knowledge/feishu"
	"gatewayd/internal/llm"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/web"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/mcp"
	"gatewayd/internal/tracing"
	"gatewayd/internal/workspace"
)

// A daemon holds every part of a running gatewayd.
type daemon struct {
	level    zap.AtomicLevel
	log      *zap.Logger
	secrets  *redact.Redactor
	metrics  metrics
	memory   *memlimit.Budget
	decoders *documents.Pool
	// feishuApps outlasts reloads, so that syncs keep to Feishu's rate limits across them.
	feishuApps *feishusource.Apps
	// doctorConnects is doctor's --connect.
	doctorConnects bool

	dataDir   string // absolute
	documents *documents.Reader
	tracer    *tracing.Tracer
	store     *store.Store
	mcp       *mcp.Hub
	knowledge *knowledge.Service
	accounts  *accounts.Service
	directory bots.LateDirectory
	gateway   *gateway.Gateway
	sweeper   *retention.Sweeper
	http      httpServers
	web       *web.Adapter

	stopRefreshing func() // ends the refreshing of idle connections

	// A reload replaces these, so only start, reload and stop may use them.
	config *config.Config
	models *llm.Catalog

	// adapters holds each bot's adapter. A reload replaces the map, and tools read it.
	adapters atomic.Pointer[map[string]chat.Adapter]
}

// newDaemon returns a daemon with its logger and metrics. Nothing runs until [daemon.start].
func newDaemon(cfg *config.Config, logTo io.Writer) *daemon {
	d := &daemon{
		config:  cfg,
		level:   zap.NewAtomicLevelAt(levelOf(cfg.Log)),
		secrets: redact.New(cfg.Secrets()...),
		metrics: newMetrics(),
		memory:  newBudget(cfg.Gateway),
	}
	d.adapters.Store(&map[string]chat.Adapter{})
	d.decoders = documents.NewPool(d.memory)
	d.feishuApps = feishusource.NewApps()
	d.log = newLogger(cfg.Log.Format, d.level, logTo, d.secrets)
	return d
}

// start starts every part. It takes the store and the port before any bot connects, so that a second
// process, started by mistake, never receives a share of the events.
func (d *daemon) start(ctx context.Context) (err error) {
	cfg := d.config
	outbound.Use(cfg.ResolvedNetwork())
	for _, warning := range cfg.ResolvedNetwork().Warnings {
		d.log.Warn("a network variable cannot be used", zap.String("cause", warning))
	}
	d.dataDir, err = filepath.Abs(cfg.DataDir)
	if err != nil {
		return err
	}
	d.documents = documents.NewReader(d.decoders, workspace.CachePath(d.dataDir))
	d.store, err = store.Open(ctx, d.dataDir, cfg.Store)
	if err != nil {
		return err
	}
	d.web = web.New(web.Options{Store: d.store.WebChat(), Redact: d.secrets.String, Now: d.store.Now})
	d.accounts = d.newAccounts(ctx)
	d.models = d.newModels(cfg)
	d.knowledge = d.newKnowledgeService()
	d.mcp = mcp.Start(context.WithoutCancel(ctx), mcp.Options{
		Servers: cfg.MCPServers, Log: d.log, Metrics: d.metrics.registry, Version: buildVersion(),
	})
	defer func() {
		if err != nil {
			err = errors.Join(err, d.closeResources())
		}
	}()

	d.tracer, err = d.startTracing(ctx)
	if err != nil {
		return err
	}
	setup, err := d.newSetup(cfg, d.models)
	if err != nil {
		return err
	}
	if err := d.listen(); err != nil {
		return err
	}
	d.gateway, err = gateway.Start(ctx, gateway.Options{
		Config: cfg.Gateway, Memory: d.memory, Store: d.store, Workspaces: d.workspaces(), Secrets: d.secrets,
		Log: d.log, Registerer: d.metrics.registry, PoolMetrics: d.metrics.pools, Connections: d.accounts,
		FailingModels: d.metrics.models.FailingModels, Documents: d.documents, Directory: &d.directory, Tracer: d.tracer,
	}, setup)
	if err != nil {
		return errors.Join(err, d.http.closeListeners())
	}
	d.sweeper = d.startSweeper(ctx)
	d.knowledge.Apply(ctx, d.newBases(cfg))
	d.stopRefreshing = d.accounts.RefreshIdle(ctx, connections.Feishu, d.feishuRefresher)
	d.serveHTTP(ctx)
	return nil
}

func (d *daemon) newSetup(cfg *config.Config, models *llm.Catalog) (gateway.Setup, error) {
	agents, err := d.newAgents(cfg, models)
	if err != nil {
		return gateway.Setup{}, err
	}
	calendar, err := cfg.Schedules.LoadCalendar()
	if err != nil {
		return gateway.Setup{}, fmt.Errorf("schedules.calendar: %w", err)
	}
	return gateway.Setup{Bots: d.newBots(cfg), Agents: agents, Calendar: calendar, Roles: cfg.HTTP.Access}, nil
}

// stop shuts the daemon down. The HTTP servers stop after the drain, so that probes and metrics work during it.
func (d *daemon) stop(ctx context.Context) error {
	d.sweeper.Stop()
	d.stopRefreshing()
	d.gateway.Shutdown(ctx)
	d.knowledge.Stop()
	d.http.shutdown(ctx)
	return d.closeResources()
}

// releaseMemory frees the memory that the gateway and the store have gathered under load.
func (d *daemon) releaseMemory(ctx context.Context) {
	d.gateway.ReleaseMemory()
	if err := d.store.ReleaseMemory(ctx); err != nil {
		d.log.Debug("cannot release the store's memory", zap.Error(err))
	}
}

// closeResources closes what turns depend on: the MCP servers, the models, the tracer and the store.
func (d *daemon) closeResources() error {
	d.mcp.Close()
	d.models.Close()
	d.stopTracing()
	return d.store.Close()
}
