package simulation

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/compressor"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/questions"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/ask"
	"gatewayd/internal/tools/delegate"
	"gatewayd/internal/tools/schedule"
)

const (
	bot    = "main"
	secret = "sk-the-daemons-own-key"
)

// A process is one run of the daemon, from its start to its stop or crash.
type process struct {
	world    *world
	name     string
	gateway  *gateway.Gateway
	started  chan struct{}
	stopOnce sync.Once

	// These are guarded by the world's mutex.
	sink        chat.Sink // nil while it takes no events
	dead        bool
	frozenUntil time.Time
}

func (w *world) startProcess() {
	p := &process{world: w, started: make(chan struct{})}
	defer close(p.started)
	w.mu.Lock()
	w.processes = append(w.processes, p)
	p.name = fmt.Sprint("p", len(w.processes))
	db := w.db.WithFaults(store.Faults{Transaction: p.commit, Statement: p.statement})
	w.mu.Unlock()

	registry := prometheus.NewRegistry()
	secrets := redact.New(secret)
	toolList := append(p.tools(), schedule.New(schedule.Config{TimeZone: "UTC", MaxPerPerson: 100, MinInterval: time.Second},
		assistant.Calendar{}, db.Schedules()))
	if w.plan.taskTimeout > 0 {
		toolList = append(toolList, delegate.New(nil))
	}
	var directory bots.LateDirectory
	toolList = append(toolList, ask.New(questions.Service{Store: db, Bots: directory.Bot}))
	assistant := agent.New(agent.Options{
		Name: "default", Models: func(string) agent.Model { return model{p} }, Metrics: agent.NewMetrics(registry),
		Config: agent.Config{
			Model: "main", BusyMode: w.plan.busyMode, MaxIterations: 10, TurnTimeout: time.Hour, ApprovalTimeout: 3 * time.Second,
			WaitForModel: waitForModel, Budget: w.plan.budget(),
			Tools: []string{schedule.Name}, Guardrails: guardrails.Defaults(),
			Compression: compressor.Config{Threshold: 0.5, Timeout: time.Minute, MaxPerTurn: 8},
		},
		Tools: tools.NewToolbox(tools.ToolboxOptions{Redact: secrets.String, Tools: toolList}),
	})
	var err error
	p.gateway, err = gateway.Start(context.Background(), gateway.Options{
		Config:    gateway.Config{Workers: 4, DrainTimeout: 300 * time.Millisecond, Tasks: w.plan.taskLimits()},
		Directory: &directory, Store: db, Workspaces: w.dir, Secrets: secrets, Registerer: registry, Log: zap.New(p.logCore()),
	}, gateway.Setup{
		Agents: map[string]*agent.Agent{"default": assistant},
		Bots: map[chat.BotID]gateway.Bot{bot: {Adapter: adapter{p}, Config: bots.Config{
			Agent: "default", AllowUsers: []string{"*"}, Approvers: []string{"alice"}, GroupScope: "chat", Language: "en", Streaming: true,
		}}},
	})
	if err != nil {
		w.t.Error(err)
	}
}

// stop shuts the process down. A dead one does not drain, and nothing that it still does has any effect.
func (p *process) stop() {
	<-p.started
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if p.awaitRunning() != nil {
		cancel()
	}
	p.gateway.Shutdown(ctx)
	p.world.logAndChange(p, "is gone", func() { p.dead = true })
}

// replace stops the process and starts another, as a service manager would.
func (p *process) replace() {
	p.stopOnce.Do(func() {
		w := p.world
		w.spawn(func() {
			p.stop()
			if !w.plan.shared {
				w.reopen()
			}
			w.startProcess()
		})
	})
}

// reopen opens the database anew, as a starting process does on SQLite.
func (w *world) reopen() {
	if w.db != nil {
		if err := w.db.Close(); err != nil {
			w.t.Error(err)
		}
	}
	db, err := store.Open(context.Background(), w.dir, store.Config{})
	if err != nil {
		panic(err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.db = db
}

// logCore puts the process's warnings in the trace.
func (p *process) logCore() zapcore.Core {
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message", SkipLineEnding: true})
	return zapcore.NewCore(encoder, zapcore.AddSync(p), zap.WarnLevel)
}

func (p *process) Write(entry []byte) (int, error) {
	p.world.logAndChange(p, "logs: "+string(entry), nil)
	return len(entry), nil
}
