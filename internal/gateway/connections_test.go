package gateway_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
)

// A consent is a connector whose person agrees at a given time. No callback comes, so only polling finds out.
type consent struct{ given time.Time }

func (consent) Prepare(context.Context, connections.Attempt) (connections.Progress, error) {
	return connections.Progress{URL: "https://sign-in.example/zebra-link", ValidFor: time.Hour}, nil
}

func (c consent) Observe(context.Context, connections.Attempt) (p connections.Progress, err error) {
	if !time.Now().Before(c.given) {
		p.Grant = &connections.Grant{AccessToken: "token"}
	}
	return p, nil
}

func (w *world) accounts() *accounts.Service {
	service := accounts.NewService(accounts.Options{Store: w.store, DataDir: w.dir, Secrets: redact.New(), Log: zap.NewNop()})
	service.SetBots(w.gateway.Bot)
	return service
}

func connectionRequest(conversation int64, key, name string) connections.Request {
	return connections.Request{
		CallKey: key, Conversation: conversation, Person: connections.Person{Bot: "main", ID: "alice"},
		Targets: []connections.TargetStatus{{Name: name, Kind: connections.OAuth}}, Timeout: 5 * time.Minute,
	}
}

// askToConnect starts a turn that waits for Alice to connect zebra-mail, which she does after a while.
func (w *world) askToConnect(after time.Duration) {
	connector := consent{time.Now().Add(after)}
	run := func(ctx context.Context, call tools.Call, _ struct{}) tools.Result {
		id := call.Resumed
		if id == "" {
			id, _ = w.accounts().Open(ctx, connectionRequest(call.Scope.Conversation, call.Key, "zebra-mail"))
		}
		o, next, err := w.accounts().Advance(ctx, id, call.Scope.Epoch, connector)
		if err == nil && o.Open() {
			return tools.Result{Wait: &tools.Wait{ID: id, Deadline: next}}
		}
		return tools.Result{Text: string(o.Settled)}
	}
	w.tools = append(w.tools, tools.New(tools.Spec{Name: connections.ToolName}, run))
	w.model.script = callsThenEchoes(connections.ToolName)
	w.start()
	w.say("connect me")
	w.expectSent("Waiting for consent…")
}

func TestSecondOperationIsRefusedNamingTheFirst(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.askToConnect(time.Hour)
		id := w.conversationIn("alice").ID
		first, err := w.store.Read(t.Context()).OperationIn(id)
		w.must(err)
		_, err = w.accounts().Open(t.Context(), connectionRequest(id, "another call", "calendar"))
		if err == nil || !strings.Contains(err.Error(), first.ID) || !strings.Contains(err.Error(), "zebra-mail") {
			t.Errorf("Open: %v", err)
		}
	})
}

func TestConsentIsFoundByPollingAndAudited(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.askToConnect(time.Minute)
		w.pass(time.Minute - time.Second)
		w.expectSent()
		w.pass(6 * time.Second)
		w.expectSent("Connected…", "…")
		w.expectAudit("tool.started alice manage_connections", "connection.requested alice zebra-mail", "connection.connected alice zebra-mail",
			"connection.settled alice zebra-mail", "tool.finished alice manage_connections")
	})
}

func TestContinueKeepsAConsentGivenJustBefore(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.askToConnect(time.Second)
		card := w.cardIn("alice")
		w.pass(2 * time.Second)
		w.expectToast("alice", card, "Continue", "Going on")
		if held, err := w.accounts().Connections(t.Context(), connectionRequest(0, "", "").Person); len(held) != 1 {
			t.Errorf("Alice has %+v (error: %v)", held, err)
		}
	})
}

func TestMessageBehindAConnectionCardIsToldWhyOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.askToConnect(time.Hour)
		w.say("hello?")
		w.expectSent("once the connection request above is done…")
		w.say("anyone?")
		w.expectSent()
	})
}

func TestErasureTakesConnectionsAndLinks(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.askToConnect(time.Second)
		w.pass(time.Minute)
		w.erase("alice")
		if held, err := w.accounts().Connections(t.Context(), connectionRequest(0, "", "").Person); err != nil || len(held) > 0 || w.onDisk("zebra-link") {
			t.Errorf("Alice still has a link, or %+v (error: %v)", held, err)
		}
	})
}

// observeFunc is a connector whose Observe is the function itself.
type observeFunc func() (connections.Progress, error)

func (observeFunc) Prepare(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	return consent{}.Prepare(ctx, a)
}

func (f observeFunc) Observe(context.Context, connections.Attempt) (connections.Progress, error) {
	return f()
}

// advanceWithoutLease advances Alice's operation under the epoch of a lease that is no longer held.
func (w *world) advanceWithoutLease(observe observeFunc) {
	w.t.Helper()
	c := w.conversationIn("alice")
	o, err := w.store.Read(w.t.Context()).OperationIn(c.ID)
	w.must(err)
	_, _, err = w.accounts().Advance(w.t.Context(), o.ID, c.Epoch, observe)
	if !errors.Is(err, store.ErrLeaseLost) {
		w.t.Errorf("Advance: %v, want a lost lease", err)
	}
	w.pass(time.Second)
}

func TestFormerLeaseHolderCannotFailATarget(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.askToConnect(time.Hour)
		w.advanceWithoutLease(func() (connections.Progress, error) {
			return connections.Progress{}, connections.Failure{Reason: "the code was used already"}
		})
		w.expectSent()
	})
}

func TestGrantOfAFormerLeaseHolderIsKept(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(w *world)
		kept      int
	}{
		"nothing has changed": {func(*world) {}, 1},
		"the next holder found the code used": {func(w *world) {
			o, err := w.store.Read(w.t.Context()).OperationIn(w.conversationIn("alice").ID)
			w.must(err)
			w.must(o.Report(o.Targets[0], connections.Failed, connections.Link{}, connections.Failure{Reason: "the code was used already"}))
			w.must(w.store.Write(w.t.Context(), func(tx *store.Tx) error { return tx.SaveOperation(o) }))
		}, 1},
		"the operation has timed out": {func(w *world) { w.pass(10 * time.Minute) }, 1},
		"the person has skipped it":   {func(w *world) { w.press("alice", w.cardIn("alice"), "Skip") }, 0},
		"the person has been erased":  {func(w *world) { w.erase("alice") }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.askToConnect(time.Hour)
				w.advanceWithoutLease(func() (connections.Progress, error) {
					test.meanwhile(w)
					return connections.Progress{Grant: &connections.Grant{AccessToken: "token"}}, nil
				})
				held, err := w.accounts().Connections(t.Context(), connectionRequest(0, "", "").Person)
				if err != nil || len(held) != test.kept {
					t.Errorf("Alice has %+v (error: %v), want %d", held, err, test.kept)
				}
				if w.model.calls() != 2 && test.kept == 1 {
					t.Errorf("%d model calls: the turn did not go on", w.model.calls())
				}
			})
		})
	}
}
