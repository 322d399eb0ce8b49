// Package gateway joins bots to agents through the store, and owns the order in
// which the parts start and stop.
//
// A message goes from an adapter into the inbox, from there through a turn into
// the outbox, and back to the adapter. Each of these steps is a subpackage.
package gateway

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/damage"
	"gatewayd/internal/gateway/inbox"
	"gatewayd/internal/gateway/outages"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/gateway/schedules"
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/llm"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tracing"
	"gatewayd/internal/workspace"
)

// minFlushTime is the time that the outbox gets in a shutdown, even if turns have used up the drain timeout.
const minFlushTime = 3 * time.Second

// Config holds the gateway's settings.
type Config struct {
	// Workers bounds the turns that run at once. Other turns wait in the store.
	Workers int `mapstructure:"workers" default:"1024" min:"1" max:"100000"`
	// DrainTimeout is how long a shutdown lets turns run. A turn that it cuts short resumes at the next start.
	DrainTimeout time.Duration `mapstructure:"drain_timeout" default:"30s" min:"0s" max:"1h"`
	// MemoryLimit is a size, or auto. It bounds the daemon together with the children that decode files.
	MemoryLimit string `mapstructure:"memory_limit" default:"auto"`
	// Disk limits what workspaces may take.
	Disk workspace.DiskConfig `mapstructure:"disk"`
	// Tasks limits the work that is handed to tasks.
	Tasks bots.TaskLimits `mapstructure:"tasks"`
}

// Options are what a [Gateway] keeps for its whole life.
type Options struct {
	Config Config
	Store  *store.Store
	// Memory is the budget for Config.MemoryLimit. If it is nil, there is no limit.
	Memory *memlimit.Budget
	// Workspaces is the absolute path under which conversations have their private folders.
	Workspaces string
	// Documents is optional. It decodes PDF and Office files.
	Documents tools.DocumentReader
	// Connections is optional. Start tells it where to find the bots.
	Connections *accounts.Service
	// Directory is optional too. Start sets it.
	Directory *bots.LateDirectory
	// Secrets are kept out of transcripts and replies.
	Secrets *redact.Redactor
	// Tracer is nil if tracing is off.
	Tracer *tracing.Tracer
	// FailingModels is optional. It lists the models whose latest call has failed.
	FailingModels func() []llm.FailingModel
	Log           *zap.Logger
	Registerer    prometheus.Registerer
	PoolMetrics   *executor.Metrics
}

// Setup holds the bots and agents, which [Gateway.Apply] can change while the gateway runs.
type Setup struct {
	Bots   map[chat.BotID]Bot
	Agents map[string]*agent.Agent
	// Calendar says which days are working days.
	Calendar assistant.Calendar
	// Roles is optional. It becomes each bot's.
	Roles bots.Roles
}

// Bot is an adapter and the settings that go with it.
type Bot struct {
	Platform string
	Config   bots.Config
	Adapter  chat.Adapter
	// HookChats are the chats in which hooks post.
	HookChats []chat.ChatID
	// OperatorOwned marks a bot whose chats are all direct chats with the operator.
	OperatorOwned bool
}

// Gateway is a running set of bots.
type Gateway struct {
	options           Options
	metrics           metrics
	disk              *workspace.Disk
	runner            *turns.Runner
	scheduler         *schedules.Scheduler
	prober            *outages.Prober
	heartbeat         *heartbeat
	stopWatchingClock func()
	stopIndexing      func()
	stopping          atomic.Bool

	// lifecycle is held throughout Apply and Shutdown, so that only one of them runs at a time.
	lifecycle sync.Mutex
	running   atomic.Pointer[botSet]
}

type metrics struct {
	inbox  *inbox.Metrics
	turns  *turns.Metrics
	outbox *outbox.Metrics
}

// Start connects the bots and resumes any work that an earlier process left.
// Only Shutdown ends the gateway; ctx does not.
func Start(ctx context.Context, o Options, setup Setup) (*Gateway, error) {
	if o.Memory == nil {
		o.Memory = memlimit.Unlimited()
	}
	o.Memory.Register(o.Registerer)
	g := &Gateway{options: o}
	g.metrics = metrics{
		inbox:  inbox.NewMetrics(o.Registerer),
		turns:  turns.NewMetrics(o.Registerer),
		outbox: outbox.NewMetrics(o.Registerer),
	}
	g.disk = workspace.NewDisk(o.Config.Disk, o.Workspaces, o.Registerer)
	g.running.Store(&botSet{})
	if o.Connections != nil {
		o.Connections.SetBots(g.Bot)
	}
	if o.Directory != nil {
		o.Directory.Set(g.Bot)
	}
	g.heartbeat = startHeartbeat(ctx, o.Store.Write)
	g.stopWatchingClock = watchClock(ctx, o.Store, o.Log)
	g.stopIndexing = indexHistory(ctx, o.Store, o.Log)
	o.Registerer.MustRegister(newBacklogCollector(g), damage.Collector{Store: o.Store})

	// The bots come first, so that the runner and the scheduler find them. Those two start
	// even if a bot failed to connect, because Shutdown expects every part to be running.
	applyErr := g.Apply(ctx, setup)
	g.runner = turns.Start(ctx, turns.Options{
		Workers:             o.Config.Workers,
		TaskTimeout:         o.Config.Tasks.Timeout,
		Memory:              o.Memory.Turns,
		TranscriptCacheSize: o.Memory.TranscriptCacheSize(),
		NewApprover:         approvals.NewApprover,
		Bots:                g.Bot,
		Store:               o.Store,
		Log:                 o.Log,
		Metrics:             g.metrics.turns,
		PoolMetrics:         o.PoolMetrics,
	})
	g.scheduler = schedules.Start(ctx, schedules.Options{
		Bots:        g.Bot,
		Store:       o.Store,
		Log:         o.Log,
		Tracer:      o.Tracer,
		Registerer:  o.Registerer,
		PoolMetrics: o.PoolMetrics,
	})
	g.prober = outages.StartProber(ctx, o.Store, o.Log)
	if applyErr != nil {
		g.Shutdown(ctx)
		return nil, applyErr
	}
	return g, nil
}

func (g *Gateway) runningBots() botSet { return *g.running.Load() }

// Bot returns the bot with this name as it is now configured, or nil.
func (g *Gateway) Bot(name chat.BotID) *bots.Bot { return g.runningBots()[name].Bot }

// Bots returns all bots, sorted by name.
func (g *Gateway) Bots() []*bots.Bot {
	var all []*bots.Bot
	for _, b := range g.runningBots().sorted() {
		all = append(all, b.Bot)
	}
	return all
}

// Webhook returns the handler of a bot's signed events, or nil if the bot takes none.
func (g *Gateway) Webhook(name chat.BotID) http.Handler {
	bot := g.Bot(name)
	if bot == nil {
		return nil
	}
	handler, _ := bot.Adapter.(http.Handler)
	return handler
}

// Shutdown stops taking events, lets turns finish within the drain timeout,
// flushes the outbox and closes every pool for good. When ctx ends it stops
// waiting. Whatever it cuts short resumes at the next start.
func (g *Gateway) Shutdown(ctx context.Context) {
	g.stopping.Store(true)
	defer g.heartbeat.stop()
	defer g.stopWatchingClock()
	g.stopIndexing()
	g.lifecycle.Lock()
	defer g.lifecycle.Unlock()
	drainDeadline := time.Now().Add(g.options.Config.DrainTimeout)
	running := g.runningBots()
	running.inParallel(func(b runningBot) { b.stopReceiving(ctx) })

	drainCtx, cancelDrain := context.WithDeadline(ctx, drainDeadline)
	defer cancelDrain()
	g.prober.Stop()
	g.scheduler.Stop(drainCtx)
	g.runner.Stop(drainCtx)

	flushCtx, cancelFlush := context.WithTimeout(ctx, max(time.Until(drainDeadline), minFlushTime))
	defer cancelFlush()
	running.inParallel(func(b runningBot) { b.disconnect(flushCtx) })
}
