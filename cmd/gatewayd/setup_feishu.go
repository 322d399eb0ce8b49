package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu"
	"gatewayd/internal/platforms/feishu/registration"
)

func feishuSetup() setupPlatform {
	return setupPlatform{
		name: "feishu", idKey: "app_id", secretKey: "app_secret", exampleID: "ou_…",
		register: (*wizard).registerOnFeishu, diagnoser: feishuDiagnoser,
		unchecked: "Its subscriptions cannot be read. " +
			"If the bot stays silent, choose the long connection under Events & Callbacks in the developer console.",
	}
}

func (w *wizard) registerOnFeishu(ctx context.Context) error {
	d := &w.draft
	app, err := registration.Register(ctx, registration.Options{
		AccountsURL: w.accountsURL, Lark: strings.EqualFold(d.domain, "lark"), ShowLink: w.showFeishuLink,
		UserScopes:  d.userScopes(),
		OnPollError: func(err error) { w.printLine("The accounts server cannot be reached (%v). Still trying.", err) },
	})
	if err != nil {
		return err
	}
	d.appID, d.appSecret = app.ID, app.Secret
	if !isWebURL(d.domain) {
		d.domain = cmp.Or(app.Domain, d.domain)
	}
	if app.Owner != "" {
		d.admins = append(d.admins, app.Owner)
	}
	return nil
}

func (w *wizard) showFeishuLink(link string, validFor time.Duration) {
	w.printLine("\nScan this with Feishu or Lark, and confirm the app. Whoever does so becomes the bot's admin.")
	if w.draft.domain == "" {
		w.printLine("Lark may call this code expired. If it does, start again with --domain lark.")
	}
	w.showCode(link, validFor)
}

func feishuDiagnoser(d configDraft) chat.Diagnoser {
	metrics := newMetrics()
	return feishu.New(feishu.Options{
		Config: feishu.Config{AppID: d.appID, AppSecret: d.appSecret, Domain: d.domain}, ToolScopes: d.toolScopes,
		Log: zap.NewNop(), Metrics: metrics.platforms, PoolMetrics: metrics.pools,
	})
}
