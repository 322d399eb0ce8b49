package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/zap"
)

// stopMargin is the time allowed after the drain to flush the outbox and to close the MCP servers and the store.
const stopMargin = 30 * time.Second

// A notifier tells systemd the daemon's state. Without NOTIFY_SOCKET it does nothing.
type notifier struct{ log *zap.Logger }

// ready reports that the daemon serves. Its bots need not be connected yet, since a platform's outage is no failure to start.
func (n notifier) ready(status string) { n.send(systemd.SdNotifyReady, "STATUS="+status) }

func (n notifier) reloading() {
	n.send(systemd.SdNotifyReloading, "STATUS=Reloading", systemd.SdNotifyMonotonicUsec())
}

// stopping reports a shutdown and asks for the time that it needs, so that the unit need not repeat gateway.drain_timeout.
func (n notifier) stopping(drain time.Duration) {
	extension := fmt.Sprint("EXTEND_TIMEOUT_USEC=", (drain + stopMargin).Microseconds())
	n.send(systemd.SdNotifyStopping, "STATUS=Letting turns finish", extension)
}

func (n notifier) send(lines ...string) {
	if _, err := systemd.SdNotify(false, strings.Join(lines, "\n")); err != nil {
		n.log.Warn("cannot notify systemd", zap.Error(err))
	}
}

// feedWatchdog pings systemd's watchdog, if there is one, until stop is called. It leaves out a ping
// whenever stalled returns an error.
func (n notifier) feedWatchdog(ctx context.Context, stalled func() error) (stop func()) {
	limit, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		n.log.Warn("cannot feed systemd's watchdog", zap.Error(err))
	}
	if limit <= 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var feeder sync.WaitGroup
	feeder.Go(func() {
		ticker := time.NewTicker(limit / 4)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if err := stalled(); err != nil {
				n.log.Error("not feeding the watchdog, so that systemd restarts the daemon", zap.Error(err))
			} else {
				n.send(systemd.SdNotifyWatchdog)
			}
		}
	})
	return func() {
		cancel()
		feeder.Wait()
	}
}
