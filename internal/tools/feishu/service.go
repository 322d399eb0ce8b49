package feishu

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/connect"
)

// Options configure a [Service].
type Options struct {
	// Client returns the client of a bot's app, or nil if the bot is not on Feishu.
	Client func(bot string) *api.Client
	// Flow returns the way for a person to connect their account to a bot's app.
	Flow     func(bot string) (connect.Flow, error)
	Accounts connect.Accounts
	// Timeout is how long a person has to answer a connection card.
	Timeout time.Duration
}

// Service runs one agent's Feishu tools. It is safe for concurrent use.
type Service struct {
	client  func(bot string) *api.Client
	manager *connect.Manager
}

// NewService returns a Service.
func NewService(o Options) *Service {
	targets := map[string]connect.Target{ConnectionName: accountTarget{o.Flow}}
	return &Service{client: o.Client, manager: connect.New(connect.Options{Targets: targets, Timeout: o.Timeout, Accounts: o.Accounts})}
}

// withConsent calls work as the asker, who is first asked for any scope that it lacks.
// It returns nil if work has succeeded, and otherwise the failure or the wait that takes its place.
func (s *Service) withConsent(ctx context.Context, call tools.Call, scopes []string, writes bool, work func(*Asker) error) *tools.Result {
	client := s.client(call.Scope.Bot)
	if client == nil || call.Scope.Guest {
		return new(tools.Failure("This tool acts as the person who asks in Feishu, and this request did not come from one."))
	}
	for {
		operation, next, err := s.manager.Advance(ctx, call)
		switch {
		case err != nil:
			return new(tools.Failure("The request for the person's consent broke down: %v.", err))
		case operation != nil && operation.Open():
			return &tools.Result{Wait: &tools.Wait{ID: operation.ID, Deadline: next}}
		case writes && call.Resumed != "":
			return &tools.Result{WaitOver: true}
		}

		asker := &Asker{Call: call, client: client, manager: s.manager}
		if len(scopes) > 0 {
			err = asker.Require(ctx, scopes...)
		}
		if err == nil {
			err = work(asker)
		}
		if err == nil {
			return nil
		}
		// Starting over after the consent could repeat a write.
		mayHaveWritten := asker.wrote || (writes && call.Interrupted)
		if missing, ok := errors.AsType[*consentError](err); ok && !mayHaveWritten {
			err = s.ask(ctx, asker, operation, union(scopes, missing.scopes))
			if err != nil && !writes && asker.read { // the work may be able to do without the part that it could not read
				asker.noConsent = err
				if work(asker) == nil {
					return nil
				}
			}
		}
		if err != nil {
			return new(asker.failure(err, writes && call.Interrupted))
		}
	}
}

// ask opens a request for the asker's consent to the scopes. The last request of the same call, if there was one, has settled.
func (s *Service) ask(ctx context.Context, asker *Asker, last *connections.Operation, scopes []string) error {
	if last != nil {
		if len(last.Targets) == 0 || !last.AllConnected() {
			return notConnected(*last)
		}
		asked := last.Targets[0].Scopes
		if len(without(scopes, asked)) == 0 {
			return fmt.Errorf("the person connected, but Feishu's grant leaves out some of %s. "+
				"They can ask again and allow all of it; if that fails too, an administrator must check the app's user scopes", list(scopes))
		}
		scopes = union(scopes, asked)
	}
	// If the app's scopes cannot be read, Feishu says what is wrong when the link is made or opened.
	if offered, err := asker.client.UserScopes(ctx); err == nil {
		if lacking := without(scopes, offered); len(lacking) > 0 {
			return &appScopeError{scopes: lacking}
		}
	}
	if err := s.manager.Ask(ctx, asker.Call, ConnectionName, scopes); err != nil {
		return fmt.Errorf("the person has not allowed this in Feishu yet, and could not be asked: %w", err)
	}
	return nil
}

// notConnected says why a request for consent ended without it.
func notConnected(o connections.Operation) error {
	why := "they did not answer the card"
	switch {
	case o.Settled == connections.Unreachable:
		why = "the link could not be sent to them, so they should write to the bot directly and ask again there"
	case len(o.Targets) > 0 && o.Targets[0].State == connections.Skipped:
		why = "they skipped it"
	case len(o.Targets) > 0 && o.Targets[0].State == connections.Failed:
		why = o.Targets[0].Failure.Reason
	}
	return fmt.Errorf("the person has not allowed this in Feishu: %s. Do not try again unless they ask", why)
}
