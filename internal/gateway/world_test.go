package gateway_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/compressor"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/test/storetest"
)

const secret = "sk-the-daemons-own-key"

// A world is the real gateway, agent and store on fake time, between a fake platform and a fake model.
// Change its settings, then call start.
type world struct {
	calendar assistant.Calendar
	t        *testing.T
	dir      string
	settings gateway.Config
	memory   *memlimit.Budget
	bot      bots.Config
	agent    agent.Config
	// delegates are the agents beside the default one, by name.
	delegates map[string]agent.Config
	tools     []tools.Tool
	platform  *platform
	adapter   chat.Adapter      // if set, used in place of the platform, which it wraps
	model     *model            // the agent's default model
	models    map[string]*model // by name

	store     *store.Store
	gateway   *gateway.Gateway
	registry  *prometheus.Registry
	directory bots.LateDirectory
	messages  int
}

func inWorld(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		defer w.stop()
		test(t, w)
	})
}

func newWorld(t *testing.T) *world {
	w := &world{
		t: t, dir: t.TempDir(),
		settings: gateway.Config{Workers: 8, DrainTimeout: 5 * time.Second,
			Tasks: bots.TaskLimits{MaxPerPerson: 16, MaxTotal: 4096, Timeout: time.Hour}},
		bot: bots.Config{Agent: "default", AllowUsers: []string{"*"}, RequireMention: true, GroupScope: "chat", Language: "auto",
			BatchWindow: 1500 * time.Millisecond, MaxAttachmentMB: 1, MaxBotHops: 3},
		agent: agent.Config{
			Model: "main", BusyMode: "interrupt", MaxIterations: 20,
			TurnTimeout: time.Hour, AdvisorTimeout: time.Minute, ApprovalTimeout: 10 * time.Minute,
			Guardrails:  guardrails.Defaults(),
			Compression: compressor.Config{Threshold: 0.75, Timeout: 2 * time.Minute, MaxPerTurn: 8},
		},
		platform: &platform{},
		models:   map[string]*model{},
	}
	w.model = w.addModel("main", echo)
	return w
}

func (w *world) addModel(name string, s script) *model {
	w.models[name] = &model{name: name, script: s, window: 100_000, invalid: func(err error) { w.t.Error(err) }}
	return w.models[name]
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) start() {
	w.t.Helper()
	storetest.Prepare(w.t, w.dir)
	var err error
	w.store, err = store.Open(w.t.Context(), w.dir, store.Config{})
	w.must(err)
	w.registry = prometheus.NewRegistry()
	w.gateway, err = gateway.Start(w.t.Context(), gateway.Options{
		Directory: &w.directory, Config: w.settings, Memory: w.memory, Store: w.store, Workspaces: w.dir, Registerer: w.registry, Secrets: redact.New(secret),
		Log: zaptest.NewLogger(w.t, zaptest.Level(zap.ErrorLevel)),
	}, gateway.Setup{
		Calendar: w.calendar,
		Bots:     map[chat.BotID]gateway.Bot{"main": {Config: w.bot, Adapter: cmp.Or(w.adapter, chat.Adapter(w.platform))}},
		Agents:   w.newAgents(),
	})
	w.must(err)
	synctest.Wait()
}

func (w *world) newAgents() map[string]*agent.Agent {
	metrics := agent.NewMetrics(w.registry)
	configs := map[string]agent.Config{"default": w.agent}
	maps.Copy(configs, w.delegates)
	agents := map[string]*agent.Agent{}
	for name, config := range configs {
		agents[name] = agent.New(agent.Options{
			Name: name, Config: config, Models: func(name string) agent.Model { return w.models[name] },
			Tools: tools.NewToolbox(tools.ToolboxOptions{Tools: append(w.assistantTools(), w.tools...)}), Metrics: metrics,
		})
	}
	return agents
}

func (w *world) stop() {
	if w.gateway != nil {
		w.gateway.Shutdown(context.Background())
		w.must(w.store.Close())
		w.gateway = nil
	}
}

// crash ends the gateway with no chance to record anything, and starts it again.
func (w *world) crash() {
	w.t.Helper()
	w.kill()
	w.start()
}

func (w *world) kill() {
	w.t.Helper()
	w.must(w.store.Close())
	cut, cancel := context.WithCancel(context.Background())
	cancel()
	w.gateway.Shutdown(cut)
	w.gateway = nil
}

// post delivers a message, by default a direct one from alice, and waits until
// nothing more can happen without time passing.
func (w *world) post(m chat.Message) chat.Message {
	w.t.Helper()
	w.messages++
	m.ID = cmp.Or(m.ID, chat.MessageID(fmt.Sprint("m", w.messages)))
	m.Sender.ID = cmp.Or(m.Sender.ID, "alice")
	if m.Chat == "" {
		m.Chat = chat.ChatID(m.Sender.ID)
		m.Direct = true
	}
	if m.Created.IsZero() {
		m.Created = time.Now()
	}
	w.must(w.platform.sink.Accept(w.t.Context(), m))
	synctest.Wait()
	return m
}

func (w *world) say(text string) chat.Message { return w.post(chat.Message{Text: text}) }

// sayInGroup mentions the bot in the chat "group".
func (w *world) sayInGroup(sender chat.UserID, text string) chat.Message {
	return w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: sender}, Mentioned: true, Text: text})
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// passStopped lets a long time pass while the gateway is stopped. A running one would read its store in every second of it.
func (w *world) passStopped(d time.Duration) {
	w.t.Helper()
	w.stop()
	time.Sleep(d)
	w.start()
}

// expectSent checks that the bot has sent exactly these messages, in order, since the last check.
// A text that ends in … need only be contained in its message.
func (w *world) expectSent(want ...string) {
	w.t.Helper()
	if got := w.platform.unread(); !textsMatch(got, want) {
		w.t.Fatalf("the bot sent %q\nwant %q", got, want)
	}
}

// expectSentTo is expectSent for each chat or person, since messages to different places leave in any order.
func (w *world) expectSentTo(want map[string][]string) {
	w.t.Helper()
	got := map[string][]string{}
	for _, part := range w.platform.unreadParts() {
		place := cmp.Or(string(part.To.Chat), string(part.To.User))
		got[place] = append(got[place], part.Text)
	}
	if !maps.EqualFunc(got, want, textsMatch) {
		w.t.Fatalf("the bot sent %q\nwant %q", got, want)
	}
}

func textsMatch(got, want []string) bool {
	return slices.EqualFunc(got, want, func(got, want string) bool {
		part, partial := strings.CutSuffix(want, "…")
		return got == want || (partial && strings.Contains(got, part))
	})
}

// metric sums the series of a counter or gauge that have all these label values.
func (w *world) metric(name string, labels ...string) (sum float64) {
	families, err := w.registry.Gather()
	w.must(err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			missing := slices.Clone(labels)
			for _, label := range series.GetLabel() {
				missing = slices.DeleteFunc(missing, func(value string) bool { return value == label.GetValue() })
			}
			if family.GetName() == name && len(missing) == 0 {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
	}
	return sum
}
