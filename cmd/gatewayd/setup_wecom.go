package main

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/wecom"
)

func weComSetup() setupPlatform {
	return setupPlatform{
		name: "wecom", idKey: "bot_id", secretKey: "secret", exampleID: "wo…",
		register: (*wizard).registerOnWeCom, diagnoser: weComDiagnoser,
	}
}

func (w *wizard) registerOnWeCom(ctx context.Context) error {
	bot, err := wecom.Registration{
		Domain: w.draft.domain,
		ShowLink: func(link string, validFor time.Duration) {
			w.printLine("\nScan this with WeCom, and confirm the bot.")
			w.showCode(link, validFor)
		},
		OnPollError: func(err error) { w.printLine("WeCom cannot be reached (%s). Still trying.", printable(err.Error())) },
	}.Run(ctx)
	if err != nil {
		return err
	}
	w.draft.appID = bot.BotID
	w.draft.appSecret = bot.Secret
	return nil
}

// weComDiagnoser checks a bot that has just been created, so there is no daemon for it to evict.
func weComDiagnoser(d configDraft) chat.Diagnoser {
	metrics := newMetrics()
	return wecom.New(wecom.Options{
		Config:         wecom.Config{BotID: d.appID, Secret: d.appSecret, Domain: d.domain},
		TryCredentials: true,
		Log:            zap.NewNop(), Metrics: metrics.platforms, PoolMetrics: metrics.pools,
	})
}
