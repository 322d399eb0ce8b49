package main

import (
	"context"
	"maps"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/platforms/dingtalk"
	"gatewayd/internal/platforms/feishu"
	"gatewayd/internal/platforms/feishu/account"
	"gatewayd/internal/platforms/slack"
	"gatewayd/internal/platforms/telegram"
	"gatewayd/internal/tools/connect"
)

// A platformWiring holds the constructors of one chat platform.
type platformWiring struct {
	newAdapter func(d *daemon, name chat.BotID, bot config.Bot) chat.Adapter
	// newAccountFlow makes the sign-in to a person's own account on the platform. It is nil if the platform has none.
	newAccountFlow func(bot config.Bot, scopes []string) connect.Flow
}

// platformWirings has an entry for each value of a bot's platform setting.
var platformWirings = map[string]platformWiring{
	"dingtalk": {newAdapter: (*daemon).newDingTalkAdapter},
	"feishu":   {newAdapter: (*daemon).newFeishuAdapter, newAccountFlow: newFeishuAccountFlow},
	"slack":    {newAdapter: (*daemon).newSlackAdapter},
	"telegram": {newAdapter: (*daemon).newTelegramAdapter},
	"wecom":    {newAdapter: (*daemon).newWeComAdapter},
}

// newBots returns the configured bots and the console's. A bot keeps its adapter across a reload,
// unless the settings that the adapter was made with have changed.
func (d *daemon) newBots(cfg *config.Config) map[chat.BotID]gateway.Bot {
	all := map[chat.BotID]gateway.Bot{}
	adapters := map[string]chat.Adapter{}
	for name, bot := range cfg.Bots {
		adapters[name] = (*d.adapters.Load())[name]
		if adapters[name] == nil || !bot.SameConnection(d.config.Bots[name]) {
			adapters[name] = d.newAdapter(chat.BotID(name), bot)
		}
		all[chat.BotID(name)] = gateway.Bot{Platform: bot.Platform, Config: bot.Config, Adapter: adapters[name], HookChats: hookChats(cfg, name)}
	}
	d.adapters.Store(&adapters)
	all[chat.Web] = d.newWebBot(cfg)
	return all
}

func (d *daemon) newAdapter(name chat.BotID, bot config.Bot) chat.Adapter {
	return platformWirings[bot.Platform].newAdapter(d, name, bot)
}

func (d *daemon) newDingTalkAdapter(name chat.BotID, bot config.Bot) chat.Adapter {
	return dingtalk.New(dingtalk.Options{
		Bot: name, Config: bot.DingTalk, Pacing: bot.Pacing, Streaming: bot.Streaming, Departments: d.config.NeedsDepartments(bot),
		Log: d.log, Metrics: d.metrics.platforms, PoolMetrics: d.metrics.pools,
	})
}

func (d *daemon) newSlackAdapter(name chat.BotID, bot config.Bot) chat.Adapter {
	return slack.New(slack.Options{
		Bot: name, Config: bot.Slack, Pacing: bot.Pacing,
		Log: d.log, Metrics: d.metrics.platforms, PoolMetrics: d.metrics.pools,
	})
}

func (d *daemon) newTelegramAdapter(name chat.BotID, bot config.Bot) chat.Adapter {
	return telegram.New(telegram.Options{
		Bot: name, Config: bot.Telegram, Pacing: bot.Pacing,
		Log: d.log, Metrics: d.metrics.platforms, PoolMetrics: d.metrics.pools,
		Hold: func(ctx context.Context) (context.Context, func(), error) {
			return d.store.AcquireLock(ctx, "poller "+string(name))
		},
	})
}

func (d *daemon) newFeishuAdapter(name chat.BotID, bot config.Bot) chat.Adapter {
	toolScopes := d.feishuToolScopes(toolsOfBot(d.config, bot))
	maps.Copy(toolScopes, knowledgeToolScopes(d.config, bot))
	return feishu.New(feishu.Options{
		Bot: name, Config: bot.Feishu, Pacing: bot.Pacing, Visibility: feishuFeatures(d.config, bot),
		ToolScopes: toolScopes, KnowledgeScopes: knowledgeScopes(d.config, string(name)),
		Log: d.log, Metrics: d.metrics.platforms, PoolMetrics: d.metrics.pools,
		DirectChat: func(ctx context.Context, person chat.UserID) (chat.Address, bool) {
			address, err := d.store.Read(ctx).DirectChatOf(name, person)
			return address, err == nil
		},
	})
}

func newFeishuAccountFlow(bot config.Bot, scopes []string) connect.Flow {
	return account.NewFlow(bot.Feishu.App(), scopes)
}

// feishuFeatures says which optional features the bot uses, since each needs permissions of its own in Feishu.
func feishuFeatures(cfg *config.Config, bot config.Bot) feishu.Visibility {
	readsGroupMessages := !bot.RequireMention || bot.GroupContext > 0
	for _, c := range bot.Chats {
		if c.RequireMention != nil && !*c.RequireMention {
			readsGroupMessages = true
		}
	}
	return feishu.Visibility{GroupMessages: readsGroupMessages, Bots: len(bot.AllowBots) > 0, Departments: cfg.NeedsDepartments(bot)}
}

// newWebBot returns the bot behind the console's chats, which every daemon has. A chat's id begins with the name of its agent.
func (d *daemon) newWebBot(cfg *config.Config) gateway.Bot {
	agents := slices.Sorted(maps.Keys(cfg.Agents))
	settings := bots.Config{
		Agent: agents[0], Admins: []string{string(chat.Operator)}, GroupScope: "chat", Streaming: true, Language: "auto",
		MaxAttachmentMB: chat.MaxWebAttachmentMB,
	}
	for _, name := range agents {
		settings.Chats = append(settings.Chats, bots.ChatConfig{ID: name + ".*", Agent: name})
	}
	return gateway.Bot{Platform: "web", Config: settings, Adapter: d.web, OperatorOwned: true}
}
