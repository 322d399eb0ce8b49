package llm

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"gatewayd/internal/transcript"
)

// fakeAttempt is what a fake provider does with one attempt. Fake providers let tests run on a fake clock.
type fakeAttempt func(context.Context, Prompt, func(Delta)) (Outcome, error)

func says(pieces ...string) fakeAttempt {
	return func(_ context.Context, _ Prompt, emit func(Delta)) (Outcome, error) {
		for _, piece := range pieces {
			emit(Delta{Text: piece})
		}
		return Outcome{}, nil
	}
}

// then ends a step with this outcome or error.
func (s fakeAttempt) then(outcome Outcome, err error) fakeAttempt {
	return func(ctx context.Context, prompt Prompt, emit func(Delta)) (Outcome, error) {
		_, _ = s(ctx, prompt, emit)
		return outcome, err
	}
}

func fails(kind ErrorKind) fakeAttempt { return says().then(Outcome{}, &Error{Kind: kind}) }

func hangs(ctx context.Context, _ Prompt, _ func(Delta)) (Outcome, error) {
	<-ctx.Done()
	return Outcome{}, &Error{Kind: NoResponse}
}

// script holds the steps for each route: a model's name followed by a key. The last step repeats.
type script map[string][]fakeAttempt

// fakeCatalog is a catalog of fake providers.
type fakeCatalog struct {
	*Catalog
	metrics *Metrics
	logs    *observer.ObservedLogs

	mu     sync.Mutex
	script script
	routes []string
}

func newFakeCatalog(models map[string]Config, s script) *fakeCatalog {
	core, logs := observer.New(zap.WarnLevel)
	f := &fakeCatalog{metrics: NewMetrics(prometheus.NewRegistry()), logs: logs, script: script{}}
	for route, steps := range s {
		f.script[route] = steps
	}
	for name, config := range models {
		config.Name = name
		models[name] = config
	}
	dial := func(config Config) Provider { return fakeProvider{f, config.Name} }
	f.Catalog = NewCatalog(Options{Models: models, NewProvider: dial, Log: zap.New(core), Metrics: f.metrics})
	return f
}

// singleModel returns a catalog with only the model "a", which has no key.
func singleModel(config Config, steps ...fakeAttempt) *fakeCatalog {
	return newFakeCatalog(map[string]Config{"a": config}, script{"a": steps})
}

// ask puts a question to the model "a".
func (f *fakeCatalog) ask(t *testing.T, req Request) (transcript.Assistant, error) {
	if req.Messages == nil {
		req.Messages = []transcript.Message{{Role: transcript.RoleUser, Text: "hi"}}
	}
	return f.Model("a").Complete(t.Context(), req)
}

// takeRoutes lists the routes of the attempts since it was last called.
func (f *fakeCatalog) takeRoutes() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	routes := strings.Join(f.routes, " ")
	f.routes = nil
	return routes
}

type fakeProvider struct {
	*fakeCatalog
	model string
}

func (fakeProvider) Protocol() Protocol { return Protocol{} }

func (f fakeProvider) Send(ctx context.Context, prompt Prompt, key string, emit func(Delta)) (Outcome, error) {
	route := f.model + key
	f.mu.Lock()
	f.routes = append(f.routes, route)
	steps := f.script[route]
	if len(steps) > 1 {
		f.script[route] = steps[1:]
	}
	f.mu.Unlock()
	return steps[0](ctx, prompt, emit)
}

// fakeAccount allows a fixed number of attempts.
type fakeAccount struct {
	admits  int
	refusal error
	charges []Charge
}

func (p *fakeAccount) Charge(c Charge) { p.charges = append(p.charges, c) }

func (p *fakeAccount) Admit(context.Context, Estimate) (func(), error) {
	p.admits--
	if p.admits < 0 {
		return nil, p.refusal
	}
	return func() {}, nil
}
