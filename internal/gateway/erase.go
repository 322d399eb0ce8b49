package gateway

import (
	"context"
	"errors"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/erasure"
)

// ErrNobodyToErase means that Erase was given no person, or a bot that is not configured.
var ErrNobodyToErase = errors.New("erasure needs a configured bot and a person's id")

// PreviewErasure counts what Erase would remove now.
func (g *Gateway) PreviewErasure(ctx context.Context, name chat.BotID, person chat.UserID) (erasure.Counts, error) {
	bot := g.Bot(name)
	if bot == nil || person == "" {
		return erasure.Counts{}, ErrNobodyToErase
	}
	return erasure.Preview(ctx, g.options.Store, bot, person)
}

// Erase removes what a bot has stored about a person, as [erasure.Erase] describes.
func (g *Gateway) Erase(ctx context.Context, name chat.BotID, person, by chat.UserID) (erasure.Report, error) {
	bot := g.Bot(name)
	if bot == nil || person == "" {
		return erasure.Report{}, ErrNobodyToErase
	}
	return erasure.Erase(ctx, g.options.Store, bot, person, by)
}
