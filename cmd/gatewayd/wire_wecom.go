package main

import (
	"context"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/platforms/wecom"
	"gatewayd/internal/store"
)

func (d *daemon) newWeComAdapter(name chat.BotID, bot config.Bot) chat.Adapter {
	// The lock is named after WeCom's id, so that it still holds while replicas disagree on the bot's name.
	lock := "socket " + bot.WeCom.BotID
	dataDir, database := d.config.DataDir, d.config.Store
	options := wecom.Options{
		Bot: name, Config: bot.WeCom, Pacing: bot.Pacing,
		Log: d.log, Metrics: d.metrics.platforms, PoolMetrics: d.metrics.pools,
		TryCredentials: d.doctorConnects,
		DaemonRuns:     func(ctx context.Context) (bool, error) { return store.MayHoldLock(ctx, dataDir, database, lock) },
	}
	// SQLite has one daemon, which needs no lock.
	if database.URL != "" {
		options.Hold = func(ctx context.Context) (context.Context, func(), error) { return d.store.AcquireLock(ctx, lock) }
	}
	return wecom.New(options)
}
