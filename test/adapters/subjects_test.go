// Package adapters holds the one suite that every adapter must pass: the contract of package chat.
// What only one platform does is tested beside its adapter.
package adapters

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/dingtalk"
	"gatewayd/internal/platforms/feishu"
	"gatewayd/internal/platforms/slack"
	"gatewayd/internal/platforms/telegram"
	"gatewayd/internal/platforms/wecom"
	fakedingtalk "gatewayd/test/dingtalk"
	"gatewayd/test/platform"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A subject is an adapter under test, and its platform.
type subject struct {
	platform func(testing.TB) platform.Platform
	adapter  func(p platform.Platform, settings map[string]string) chat.Adapter
	// secret is the setting that the platform checks. It is empty if the platform is part of the daemon.
	secret string
}

var subjects = map[string]subject{
	"dingtalk": {platform: platform.DingTalk, adapter: newDingTalk, secret: "client_secret"},
	"feishu":   {platform: platform.Feishu, adapter: newFeishu, secret: "app_secret"},
	"slack":    {platform: platform.Slack, adapter: newSlack, secret: "bot_token"},
	"telegram": {platform: platform.Telegram, adapter: newTelegram, secret: "bot_token"},
	"web":      {platform: openBrowser, adapter: newWeb},
	"wecom":    {platform: platform.WeCom, adapter: newWeCom, secret: "secret"},
}

func newDingTalk(_ platform.Platform, settings map[string]string) chat.Adapter {
	config := dingtalk.Config{
		ClientID: settings["client_id"], ClientSecret: settings["client_secret"], Domain: settings["domain"], CardTemplate: fakedingtalk.CardTemplate,
	}
	return dingtalk.New(dingtalk.Options{Config: config, Log: zap.NewNop(), Metrics: metrics(), PoolMetrics: executor.NewMetrics(nil)})
}

func newFeishu(_ platform.Platform, settings map[string]string) chat.Adapter {
	config := feishu.Config{AppID: settings["app_id"], AppSecret: settings["app_secret"], Domain: settings["domain"]}
	return feishu.New(feishu.Options{Config: config, Log: zap.NewNop(), Metrics: metrics(), PoolMetrics: executor.NewMetrics(nil)})
}

func newSlack(_ platform.Platform, settings map[string]string) chat.Adapter {
	config := slack.Config{BotToken: settings["bot_token"], AppToken: settings["app_token"], Domain: settings["domain"]}
	return slack.New(slack.Options{Config: config, Log: zap.NewNop(), Metrics: metrics(), PoolMetrics: executor.NewMetrics(nil)})
}

func newTelegram(_ platform.Platform, settings map[string]string) chat.Adapter {
	config := telegram.Config{BotToken: settings["bot_token"], Domain: settings["domain"]}
	return telegram.New(telegram.Options{Config: config, Log: zap.NewNop(), Metrics: metrics(), PoolMetrics: executor.NewMetrics(nil)})
}

func newWeCom(_ platform.Platform, settings map[string]string) chat.Adapter {
	config := wecom.Config{BotID: settings["bot_id"], Secret: settings["secret"], BotName: settings["bot_name"], Domain: settings["domain"]}
	return wecom.New(wecom.Options{
		Config: config, Log: zap.NewNop(), Metrics: metrics(), PoolMetrics: executor.NewMetrics(nil),
		TryCredentials: true, // as under doctor --connect
	})
}

func metrics() *platforms.Metrics { return platforms.NewMetrics(prometheus.NewRegistry()) }

// forEachAdapter runs a test against each subject, connected and ready.
func forEachAdapter(t *testing.T, test func(*fixture)) {
	forEachMatching(t, func(subject) bool { return true }, test)
}

// forEachRemoteAdapter leaves out the web chat, which has no credentials, socket, groups or attachments.
func forEachRemoteAdapter(t *testing.T, test func(*fixture)) {
	forEachMatching(t, func(s subject) bool { return s.secret != "" }, test)
}

func forEachMatching(t *testing.T, applies func(subject) bool, test func(*fixture)) {
	t.Parallel()
	for name, subject := range subjects {
		if applies(subject) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(newFixture(t, subject))
			})
		}
	}
}
