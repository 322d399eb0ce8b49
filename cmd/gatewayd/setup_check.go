package main

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/platforms/feishu"
)

// appCheckTimeout bounds the check of a new app.
const appCheckTimeout = 20 * time.Second

// checkNewApp prints what the new app really got, since the platform may ignore what the code asked for.
// Whatever it finds, the setup has succeeded: the configuration is written, and the rest is mended in the developer console.
func (w *wizard) checkNewApp(ctx context.Context) {
	d := w.draft
	if w.accountsURL != "" && !isWebURL(d.domain) { // the app is not on the public servers, and its own are unknown
		return
	}
	ctx, cancel := context.WithTimeout(ctx, appCheckTimeout)
	defer cancel()
	metrics := newMetrics()
	adapter := feishu.New(feishu.Options{
		Config: feishu.Config{AppID: d.appID, AppSecret: d.appSecret, Domain: d.domain}, ToolScopes: d.toolScopes,
		Log: zap.NewNop(), Metrics: metrics.platforms, PoolMetrics: metrics.pools,
	})
	w.printLine("\nChecking the new app:")
	for _, f := range adapter.Diagnose(ctx) {
		line := f.Subject + ": " + f.Detail
		if f.Fix != "" {
			line += " → " + f.Fix
		}
		w.printLine("  %s", printable(line))
	}
	w.printLine("Its subscriptions cannot be read. If the bot stays silent, choose the long connection under Events & Callbacks in the developer console.")
}
