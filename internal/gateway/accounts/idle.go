package accounts

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/connections"
	"gatewayd/internal/outbound"
)

const (
	// firstIdleCheck delays the first look at idle grants, so that the work waiting at start-up goes first.
	firstIdleCheck    = time.Minute
	idleCheckInterval = time.Hour
	// usualRefreshLife is how long a refresh token is taken to last if its issuer did not say.
	usualRefreshLife = 7 * 24 * time.Hour
)

// RefreshIdle refreshes the grants of one kind before their refresh tokens expire, so that someone who seldom asks need not
// connect again. It looks every hour until stop is called. The function refresherOf returns nil for a bot that is gone.
//
// Every replica may run it: a grant that another has just refreshed is left alone.
func (s *Service) RefreshIdle(ctx context.Context, kind connections.Kind, refresherOf func(bot string) connections.Refresher) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		for wait := firstIdleCheck; outbound.Sleep(ctx, wait); wait = idleCheckInterval {
			failed, err := s.refreshIdleOnce(ctx, kind, refresherOf)
			if err != nil && ctx.Err() == nil {
				s.log.Warn("idle connections could not be refreshed; trying again in an hour", zap.Int("failed", failed), zap.Error(err))
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// refreshIdleOnce carries on after a grant that cannot be refreshed. It returns how many there were, and the last cause.
func (s *Service) refreshIdleOnce(
	ctx context.Context, kind connections.Kind, refresherOf func(bot string) connections.Refresher,
) (failed int, lastErr error) {
	for c, err := range s.store.Read(ctx).EveryConnectionWithTokens(kind) {
		if err != nil || ctx.Err() != nil {
			return failed, err
		}
		grant, err := s.unsealGrant(c.Owner, c.Connection)
		if refresh := refresherOf(c.Owner.Bot); err == nil && refresh != nil && pastHalfLife(grant) {
			_, err = s.Grant(ctx, c.Owner, c.Name, grant.AccessToken, refresh)
		}
		if err != nil && !errors.Is(err, connections.ErrLapsed) {
			failed++
			lastErr = err
		}
	}
	return failed, lastErr
}

// pastHalfLife reports whether half the life of a grant's refresh token is over, or its age is not known.
func pastHalfLife(g connections.Grant) bool {
	life := usualRefreshLife
	if !g.RefreshExpires.IsZero() {
		life = g.RefreshExpires.Sub(g.Issued)
	}
	return g.RefreshToken != "" && time.Since(g.Issued) > life/2
}
