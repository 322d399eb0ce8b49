package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	longPoll = 25 * time.Second
	// steadyAfter is how long polling must last for earlier failures to be forgotten.
	steadyAfter = 10 * time.Second
	// standbyAfter is how long the right to poll is awaited before another replica is taken to have it.
	standbyAfter = 500 * time.Millisecond
	// standbyCheck is how often a replica that stands by tries its token.
	standbyCheck   = 30 * time.Second
	confirmTimeout = 2 * time.Second
)

// poller fetches updates for one session. Telegram forgets an update only when a
// later poll's offset passes it, so that offset is the acknowledgement.
type poller struct {
	client   *client
	health   *health
	metrics  *platforms.BotMetrics
	receiver *receiver
	hold     func(context.Context) (context.Context, func(), error)
	// listening ends when no more updates are wanted. Those in hand have until run's context ends.
	listening context.Context

	offset   int64 // past the updates that are stored and not yet confirmed; 0 if there are none
	failures int
}

type pollParams struct {
	Offset  int64    `json:"offset,omitempty"`
	Limit   int      `json:"limit,omitempty"`
	Timeout int      `json:"timeout"`
	Allowed []string `json:"allowed_updates,omitempty"`
}

// run polls whenever it may, and retries for as long as it is listening.
func (p *poller) run(ctx context.Context) {
	defer p.receiver.wait()
	defer p.health.stopped()
	backoff := outbound.Backoff{First: 250 * time.Millisecond, Max: 15 * time.Second}
	for {
		began := time.Now()
		err := p.term(ctx)
		if p.listening.Err() != nil {
			return
		}
		p.health.deaf(err)
		if time.Since(began) > steadyAfter {
			p.failures = 0
		}
		p.failures++
		if !outbound.Sleep(p.listening, max(backoff.After(p.failures), failureOf(err).retryAfter)) {
			return
		}
		p.metrics.Reconnects.Inc()
	}
}

// term takes the right to poll and uses it until something fails.
// Then it lets go, since another replica may fare better.
func (p *poller) term(ctx context.Context) error {
	lease, cancel := context.WithCancel(ctx)
	defer cancel()
	keep := context.AfterFunc(p.listening, cancel)
	held, release, err := p.awaitRight(lease)
	keep() // from here on the right outlasts listening, for the last confirmation
	if err != nil {
		return fmt.Errorf("take the right to poll: %w", err)
	}
	defer release()
	defer p.confirm(held)
	if err = p.poll(ctx, held); held.Err() != nil {
		return fmt.Errorf("the right to poll was lost: %w", context.Cause(held))
	}
	return err
}

// awaitRight calls hold, and meanwhile keeps the health of a replica that only sends.
func (p *poller) awaitRight(ctx context.Context) (context.Context, func(), error) {
	waiting, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() {
		backoff := outbound.Backoff{First: time.Second, Max: standbyCheck}
		for pause, failures := standbyAfter, 0; outbound.Sleep(waiting, pause); {
			if err := p.client.callNow(waiting, jsonRequest(getMe, nil, nil)); err == nil {
				p.health.hears("standing by while another replica polls Telegram")
				pause, failures = standbyCheck, 0
			} else if waiting.Err() == nil {
				p.health.deaf(err)
				failures++
				pause = backoff.After(failures)
			}
		}
	})
	return p.hold(ctx)
}

// poll hands updates to the receiver until that or a call fails, held ends, or listening does.
func (p *poller) poll(ctx, held context.Context) error {
	calls, cancel := context.WithCancel(held)
	defer cancel()
	defer context.AfterFunc(p.listening, cancel)()
	if err := p.client.callNow(calls, jsonRequest(getMe, nil, &p.receiver.me)); err != nil {
		return err
	}
	allowed := []string{models.AllowedUpdateMessage, models.AllowedUpdateCallbackQuery, models.AllowedUpdateMessageReaction}
	// The first poll does not wait, so that health is known at once.
	for wait := time.Duration(0); ; wait = longPoll {
		var updates []json.RawMessage
		params := pollParams{Offset: p.offset, Timeout: int(wait.Seconds()), Allowed: allowed}
		if err := p.client.callNow(calls, jsonRequest(getUpdates, params, &updates)); err != nil {
			return err
		}
		// An offset is used once. After a quiet week ids start anew at random, and an old one could pass them.
		p.offset = 0
		for _, update := range updates {
			if err := cmp.Or(p.listening.Err(), held.Err()); err != nil {
				return err
			}
			if err := p.take(ctx, update); err != nil {
				return err
			}
		}
		p.health.hears("polling Telegram")
		if wait == 0 {
			p.receiver.sink.Resumed()
		}
	}
}

// take moves the offset past an update once the gateway has it.
func (p *poller) take(ctx context.Context, update json.RawMessage) error {
	var head struct {
		ID *int64 `json:"update_id"`
	}
	if json.Unmarshal(update, &head) != nil || head.ID == nil {
		return fmt.Errorf("%s: an update has no id", getUpdates)
	}
	p.metrics.LastEvent.SetToCurrentTime()
	if err := p.receiver.receive(ctx, update); err != nil {
		return fmt.Errorf("store an update: %w", err)
	}
	p.offset, p.failures = *head.ID+1, 0
	return nil
}

// confirm spares the next poller the updates that are already stored. If it
// fails they come again, and the gateway knows them for duplicates.
func (p *poller) confirm(held context.Context) {
	if p.offset != 0 && held.Err() == nil {
		ctx, cancel := context.WithTimeout(held, confirmTimeout)
		defer cancel()
		_ = p.client.callNow(ctx, jsonRequest(getUpdates, pollParams{Offset: p.offset, Limit: 1}, nil))
	}
	p.offset = 0
}
