package api

import (
	"context"

	"gatewayd/internal/platforms"
)

// pacers keep an app's calls under Feishu's rate limits. The zero value never waits.
type pacers struct {
	perReceiver  *platforms.Pacer
	perOperation *platforms.Pacer
}

// newPacers stays a little under the published limits: 5 messages a second in
// one chat, and 1000 calls a minute and 50 a second for each API of an app.
func newPacers() pacers {
	return pacers{
		perReceiver:  platforms.NewPacer(platforms.Rate{PerSecond: 4, Burst: 1}),
		perOperation: platforms.NewPacer(platforms.Rate{PerSecond: 15, Burst: 90}, platforms.Rate{PerSecond: 40, Burst: 6}),
	}
}

// Pace waits, without holding a worker, until the rate limits allow one call of kind op. The receiver is the id
// of a chat or a person, and matters only if op posts a message. Pace fails at once if ctx would end first,
// and with a [*chat.BusyError] if a reply would wait long for its chat.
func (c *Client) Pace(ctx context.Context, op Operation, receiver string) error {
	if op.PostsMessage() {
		if err := c.pacers.perReceiver.WaitInChat(ctx, receiver); err != nil {
			return err
		}
	}
	return c.pacers.perOperation.Wait(ctx, string(op))
}

// PaceUpload is [Client.Pace] for an upload that a message to the receiver will show. It counts as a message
// too, so that a busy chat turns the reply away before the upload and not after it.
func (c *Client) PaceUpload(ctx context.Context, receiver string) error {
	if err := c.pacers.perReceiver.WaitInChat(ctx, receiver); err != nil {
		return err
	}
	return c.pacers.perOperation.Wait(ctx, string(OpUpload))
}
