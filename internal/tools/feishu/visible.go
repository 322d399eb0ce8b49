package feishu

import (
	"context"
	"errors"

	"gatewayd/internal/connections"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
)

// Visible is [drive.Client.Visible] with a person's own token, for a tool that is not one of this package's.
// It shows no card. Test its error with [LacksConsent].
func (s *Service) Visible(ctx context.Context, person connections.Person, refs []drive.Ref) ([]drive.Item, error) {
	client := s.client(person.Bot)
	if client == nil {
		return nil, errors.New("the request did not come from a person in Feishu")
	}
	asker := &Asker{Call: tools.Call{Scope: tools.Scope{Bot: person.Bot, User: person.ID}}, client: client, manager: s.manager}
	return asker.Drive().Visible(ctx, refs)
}

// LacksConsent reports whether a call failed because the person has yet to consent to its scopes.
func LacksConsent(err error) bool {
	_, ok := errors.AsType[*consentError](err)
	return ok
}

// WithConsent calls work, which must change nothing. If work fails as [LacksConsent] tests, the asker gets a card, and
// work is called again once they consent. It returns nil if work has succeeded, and otherwise the failure or the wait.
func (s *Service) WithConsent(ctx context.Context, call tools.Call, work func() error) *tools.Result {
	return s.withConsent(ctx, call, nil, false, func(*Asker) error { return work() })
}
