package main

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/dingtalk"
)

func dingTalkSetup() setupPlatform {
	return setupPlatform{
		name: "dingtalk", idKey: "client_id", secretKey: "client_secret", exampleID: "manager1234",
		register: (*wizard).registerOnDingTalk, diagnoser: dingTalkDiagnoser,
		unchecked: "Whether it is published cannot be read. If the bot stays silent, publish it at open-dev.dingtalk.com.",
	}
}

func (w *wizard) registerOnDingTalk(ctx context.Context) error {
	app, err := dingtalk.Registration{
		Domain: w.draft.domain,
		ShowLink: func(link string, validFor time.Duration) {
			w.printLine("\nScan this with DingTalk, and confirm the app.")
			w.showCode(link, validFor)
		},
		OnPollError: func(err error) { w.printLine("DingTalk cannot be reached (%s). Still trying.", printable(err.Error())) },
	}.Run(ctx)
	if err != nil {
		return err
	}
	w.draft.appID = app.ClientID
	w.draft.appSecret = app.ClientSecret
	return nil
}

func dingTalkDiagnoser(d configDraft) chat.Diagnoser {
	metrics := newMetrics()
	return dingtalk.New(dingtalk.Options{
		Config: dingtalk.Config{ClientID: d.appID, ClientSecret: d.appSecret, Domain: d.domain},
		Log:    zap.NewNop(), Metrics: metrics.platforms, PoolMetrics: metrics.pools,
	})
}
