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
	"gatewayd/internal/chat"
	"gatewayd/internal/compressor"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/schedule"
)

const (
	bot    = "main"
	secret = "sk-the-daemons-own-key"
)

// A process is one life of the daemon.
type process struct {
	world   *world
	name    string
	gateway *gateway.Gateway
	started chan struct{}
	ending  sync.Once

	// These are guarded by the world's mutex.
	sink  chat.Sink // nil while it takes no events
	dead  bool
	thaws time.Time
}

func (w *world) startProcess() {
	p := &process{world: w, started: make(chan struct{})}
	defer close(p.started)
	w.mu.Lock()
	p.name, w.processes = fmt.Sprint("p", len(w.processes)+1), append(w.processes, p)
	db := w.db.WithFaults(store.Faults{Transaction: p.commit, Statement: func(string) error { return nil }})
	w.mu.Unlock()

	registry, secrets := prometheus.NewRegistry(), redact.New(secret)
	assistant := agent.New(agent.Options{
		Name: "default", Models: func(string) agent.Model { return model{p} }, Metrics: agent.NewMetrics(registry),
		Config: agent.Config{
			Model: "main", BusyMode: w.story.busyMode, MaxIterations: 10, TurnTimeout: time.Hour, ApprovalTimeout: 3 * time.Second,
			Tools: []string{schedule.Name}, Guardrails: guardrails.Defaults(),
			Compression: compressor.Config{Threshold: 0.5, Timeout: time.Minute, MaxPerTurn: 8},
		},
		Tools: tools.NewBox(tools.BoxOptions{Redact: secrets.String, Tools: append(p.tools(),
			schedule.New(schedule.Config{TimeZone: "UTC", MaxPerPerson: 100, MinInterval: time.Second}, db.Schedules()))}),
	})
	var err error
	p.gateway, err = gateway.Start(context.Background(), gateway.Options{
		Config: gateway.Config{Workers: 4, DrainTimeout: 300 * time.Millisecond},
		Store:  db, Workspaces: w.dir, Secrets: secrets, Registerer: registry, Log: zap.New(p.logCore()),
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

// stop drains the process, unless it is dead: then nothing that it does on its way out has any effect.
func (p *process) stop() {
	<-p.started
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if p.running() != nil {
		cancel()
	}
	p.gateway.Shutdown(ctx)
	p.world.note(p, "is gone", func() { p.dead = true })
}

// replace does what a service manager would.
func (p *process) replace() {
	p.ending.Do(func() {
		w := p.world
		w.meanwhile(func() {
			p.stop()
			if !w.story.shared {
				w.reopen()
			}
			w.startProcess()
		})
	})
}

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
	return zapcore.NewCore(zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message", SkipLineEnding: true}), zapcore.AddSync(p), zap.WarnLevel)
}

func (p *process) Write(line []byte) (int, error) {
	p.world.note(p, "logs: "+string(line), nil)
	return len(line), nil
}
