package wecom

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
)

// A botLock is the right to connect, which one replica has at a time. It lasts until held ends or release is called.
type botLock struct {
	held    context.Context
	release func()
}

// takeLock blocks until this process has the bot's lock.
func (a *Adapter) takeLock(ctx context.Context) (botLock, error) {
	if a.options.Hold == nil {
		return botLock{held: ctx, release: func() {}}, nil
	}
	held, release, err := a.options.Hold(ctx)
	if err != nil {
		return botLock{}, fmt.Errorf("take the bot's lock: %w", err)
	}
	return botLock{held: held, release: sync.OnceFunc(release)}, nil
}

// awaitLock is takeLock for a process that is not connected. If the wait is long, the process counts as standing by.
func (a *Adapter) awaitLock(ctx context.Context) (botLock, error) {
	waiting, stopWaiting := context.WithCancel(ctx)
	var announcer sync.WaitGroup
	announcer.Go(func() {
		if outbound.Sleep(waiting, a.standbyAfter()) {
			a.standingBy.Store(true)
			a.log.Info("standing by while another replica is connected to WeCom")
		}
	})
	lock, err := a.takeLock(ctx)
	stopWaiting()
	announcer.Wait()
	a.standingBy.Store(false)
	return lock, err
}

// standbyAfter returns how long another replica must have had the lock to count as connected. If this process has
// just failed to connect, the other may be failing too, so it must keep the lock for longer than an attempt takes.
func (a *Adapter) standbyAfter() time.Duration {
	if a.lastDialFailed.Load() {
		return 2*outbound.DialTimeout + a.timing.answer
	}
	return a.timing.standby
}

// keepLock takes the lock again whenever it is lost, and returns once the session has ended.
//
// The socket stays open meanwhile. A lock is mostly lost to an outage of the database, in which no other replica can
// connect, and messages would be lost. If another replica does get the lock, its subscription ends this session.
func (s *heldSession) keepLock(connected context.Context) {
	for {
		select {
		case <-s.lock.held.Done():
		case <-s.ctx.Done():
		}
		if s.ctx.Err() != nil || connected.Err() != nil {
			<-s.ctx.Done()
			return
		}
		s.lockLost.Store(true)
		s.adapter.log.Warn("the bot's lock was lost; staying connected to WeCom until another replica takes over",
			zap.Error(context.Cause(s.lock.held)))
		s.lock.release()
		lock, err := s.adapter.takeLock(s.ctx)
		if err != nil {
			s.end(err)
			return
		}
		s.lock = lock
		s.lockLost.Store(false)
	}
}
