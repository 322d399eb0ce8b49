package simulation

import (
	"context"
	"encoding/json"
	"time"

	"gatewayd/internal/outbound"
	"gatewayd/internal/tools"
)

func (p *process) tools() []tools.Tool {
	return []tools.Tool{
		tool{p, tools.Spec{Name: "look", Traits: tools.Traits{ReadOnly: true, Idempotent: true}}},
		tool{p, tools.Spec{Name: "pay"}},
		tool{p, tools.Spec{Name: "deploy", Approval: true}},
	}
}

// A tool has its effect at once, and returns its result a little later.
type tool struct {
	*process
	spec tools.Spec
}

func (t tool) Spec() tools.Spec {
	t.spec.Schema = json.RawMessage(`{"type":"object"}`)
	return t.spec
}

func (t tool) Run(ctx context.Context, call tools.Call) tools.Result {
	var arguments struct{ Call string }
	if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
		panic(err)
	}
	w := t.world
	id := arguments.Call
	err := t.call(t.spec.Name+" "+id, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.runs[id]++
		if w.runs[id] > 1 && !t.spec.Traits.Idempotent {
			w.t.Errorf("%s: %s ran again for the call %s", happenedTwice, t.spec.Name, id)
		}
		if t.spec.Approval && !w.approved[id] {
			w.t.Errorf("the call %s ran without approval", id)
		}
	})
	if err != nil || !outbound.Sleep(ctx, 100*time.Millisecond) {
		return tools.Failure("%s failed", id)
	}
	return tools.Result{Text: id + " is done, with " + secret}
}
