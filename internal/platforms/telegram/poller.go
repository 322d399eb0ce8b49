package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	longPoll = 25 * time.Second
	// stableAfter is how long polling must last to reset the backoff.
	stableAfter = 10 * time.Second
	// standbyAfter is how long to wait for the polling lock before assuming that another replica has it.
	standbyAfter = 500 * time.Millisecond
	// standbyCheck is how often a replica that waits for the lock checks its token.
	standbyCheck   = 30 * time.Second
	confirmTimeout = 2 * time.Second
)

// poller fetches updates from one Connect until it stops receiving. Telegram forgets an update only when a
// later poll's offset passes it, so that offset is the acknowledgement.
type poller struct {
	client   *client
	health   *health
	metrics  *platforms.BotMetrics
	receiver *receiver
	ownName  *atomic.Pointer[string]
	hold     func(context.Context) (context.Context, func(), error)
	// listening ends when no more updates are wanted. The update being stored has until run's context ends.
	listening context.Context

	offset   int64 // one past the last update that is stored but not yet confirmed; 0 if there is none
	failures int
}

type pollParams struct {
	Offset  int64    `json:"offset,omitempty"`
	Limit   int      `json:"limit,omitempty"`
	Timeout int      `json:"timeout"`
	Allowed []string `json:"allowed_updates,omitempty"`
}

// run polls whenever it has the polling lock, and retries after errors until listening ends.
func (p *poller) run(ctx context.Context) {
	defer p.receiver.wait()
	defer p.health.stopped()
	backoff := outbound.Backoff{First: 250 * time.Millisecond, Max: 15 * time.Second}
	for {
		began := time.Now()
		err := p.lockAndPoll(ctx)
		if p.listening.Err() != nil {
			return
		}
		p.health.notReceiving(err)
		if time.Since(began) > stableAfter {
			p.failures = 0
		}
		p.failures++
		if !outbound.Sleep(p.listening, max(backoff.After(p.failures), asCallError(err).retryAfter)) {
			return
		}
		p.metrics.Reconnects.Inc()
	}
}

// lockAndPoll takes the polling lock and polls until something fails.
// Then it releases the lock, because another replica may not have the same failure.
func (p *poller) lockAndPoll(ctx context.Context) error {
	lockCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopCancelling := context.AfterFunc(p.listening, cancel)
	held, release, err := p.awaitLock(lockCtx)
	stopCancelling() // from here on the lock outlasts listening, so that the last updates can be confirmed
	if err != nil {
		return fmt.Errorf("take the right to poll: %w", err)
	}
	defer release()
	defer p.confirm(held)
	err = p.poll(ctx, held)
	if held.Err() != nil {
		return fmt.Errorf("the right to poll was lost: %w", context.Cause(held))
	}
	return err
}

// awaitLock waits for the polling lock. Meanwhile it checks the token, so that a replica
// that only sends still reports its health.
func (p *poller) awaitLock(ctx context.Context) (context.Context, func(), error) {
	waiting, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() { p.checkTokenOnStandby(waiting) })
	return p.hold(ctx)
}

// checkTokenOnStandby records in health whether the token works, until ctx ends.
func (p *poller) checkTokenOnStandby(ctx context.Context) {
	backoff := outbound.Backoff{First: time.Second, Max: standbyCheck}
	pause := standbyAfter
	failures := 0
	for outbound.Sleep(ctx, pause) {
		var me models.User
		err := p.identify(ctx, &me)
		switch {
		case err == nil:
			p.health.receiving("standing by while another replica polls Telegram")
			failures = 0
			pause = standbyCheck
		case ctx.Err() == nil:
			p.health.notReceiving(err)
			failures++
			pause = backoff.After(failures)
		}
	}
}

// identify asks Telegram who the bot is, and records its name.
func (p *poller) identify(ctx context.Context, me *models.User) error {
	if err := p.client.callDirect(ctx, jsonRequest(getMe, nil, me)); err != nil {
		return err
	}
	p.ownName.Store(new(personOf(me).Name))
	return nil
}

// poll hands updates to the receiver until the receiver or a call fails, or held or listening ends.
func (p *poller) poll(ctx, held context.Context) error {
	calls, cancel := context.WithCancel(held)
	defer cancel()
	defer context.AfterFunc(p.listening, cancel)()
	if err := p.identify(calls, &p.receiver.me); err != nil {
		return err
	}
	allowed := []string{models.AllowedUpdateMessage, models.AllowedUpdateCallbackQuery, models.AllowedUpdateMessageReaction}
	// The first poll does not wait, so that health is known at once.
	for wait := time.Duration(0); ; wait = longPoll {
		var updates []json.RawMessage
		params := pollParams{Offset: p.offset, Timeout: int(wait.Seconds()), Allowed: allowed}
		if err := p.client.callDirect(calls, jsonRequest(getUpdates, params, &updates)); err != nil {
			return err
		}
		// An offset is used only once. After a week without updates, Telegram restarts its ids
		// at a random number, and an old offset could skip the new updates.
		p.offset = 0
		for _, update := range updates {
			if err := cmp.Or(p.listening.Err(), held.Err()); err != nil {
				return err
			}
			if err := p.handleUpdate(ctx, update); err != nil {
				return err
			}
		}
		p.health.receiving("polling Telegram")
		if wait == 0 {
			p.receiver.sink.Resumed()
		}
	}
}

// handleUpdate hands an update to the receiver, and moves the offset past it once the gateway has it.
func (p *poller) handleUpdate(ctx context.Context, update json.RawMessage) error {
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
	p.offset = *head.ID + 1
	p.failures = 0
	return nil
}

// confirm tells Telegram which updates are stored, so that the next poller does not get them.
// If the call fails they are delivered again, and the gateway drops them as duplicates.
func (p *poller) confirm(held context.Context) {
	if p.offset != 0 && held.Err() == nil {
		ctx, cancel := context.WithTimeout(held, confirmTimeout)
		defer cancel()
		_ = p.client.callDirect(ctx, jsonRequest(getUpdates, pollParams{Offset: p.offset, Limit: 1}, nil))
	}
	p.offset = 0
}
