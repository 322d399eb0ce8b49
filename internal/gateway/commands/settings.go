package commands

import (
	"slices"
	"strings"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var (
	noAdvisors = i18n.Phrase{
		English: "/moa is not set up here: this agent's configuration has no `advisors`.",
		Chinese: "/moa 尚未启用：这个助手的配置中没有 `advisors`。",
	}
	currentModel = i18n.Phrase{
		English: "The model is `%s`. You can choose from: %s.",
		Chinese: "当前模型是 `%s`。可选：%s。",
	}
	noSuchModel = i18n.Phrase{
		English: "There is no model %s here. You can choose from: %s.",
		Chinese: "这里没有模型 %s。可选：%s。",
	}
	switchedModel = i18n.Phrase{
		English: "From the next request on, the model is `%s`.",
		Chinese: "从下一条请求起使用模型 `%s`。",
	}
)

var busyModes = map[store.BusyMode]i18n.Phrase{
	store.Queue: {
		English: "Busy mode: `queue`. A message that you send while I am working waits for a turn of its own.",
		Chinese: "忙碌模式：`queue`。我处理请求时，你的新消息会排队，之后单独处理。",
	},
	store.Steer: {
		English: "Busy mode: `steer`. A message that you send while I am working guides my next step.",
		Chinese: "忙碌模式：`steer`。我处理请求时，你的新消息会在下一步补充进来。",
	},
	store.Interrupt: {
		English: "Busy mode: `interrupt`. A message that you send while I am working is taken up at once, together with the earlier one.",
		Chinese: "忙碌模式：`interrupt`。我处理请求时，你的新消息会立即和之前的请求一起处理。",
	},
}

func runBusy(in *Invocation) error {
	if in.argument() != "" {
		mode := store.BusyMode(strings.ToLower(in.argument()))
		if _, known := busyModes[mode]; !known {
			return in.replyUsage()
		}
		in.Conversation.BusyMode = mode
		if err := in.Tx.SaveChoices(in.Conversation); err != nil {
			return err
		}
	}
	return in.reply(busyModes[in.Bot.BusyMode(in.Conversation)])
}

func runQueue(in *Invocation) error { return in.forward(store.Queue) }

func runSteer(in *Invocation) error { return in.forward(store.Steer) }

// runMoa queues a question for the agent's advisors. Only the configuration can say who they are.
func runMoa(in *Invocation) error {
	if len(in.agent().Config().Advisors) == 0 {
		return in.reply(noAdvisors)
	}
	in.Item.Advised = true
	return in.forward(store.Queue)
}

// forward passes the argument on as an ordinary message with the given mode.
func (in *Invocation) forward(mode store.BusyMode) error {
	if in.argument() == "" {
		return in.replyUsage()
	}
	in.Item.Command = ""
	in.Item.Mode = mode
	return nil
}

func runModel(in *Invocation) error {
	allowed := in.agent().Models()
	choices := "`" + strings.Join(allowed, "`, `") + "`"
	name := strings.ToLower(in.argument())
	if name == "" {
		return in.reply(currentModel, in.modelName(), choices)
	}
	if !slices.Contains(allowed, name) {
		return in.reply(noSuchModel, i18n.Quote(name), choices)
	}
	in.Conversation.Model = name
	if err := in.Tx.SaveChoices(in.Conversation); err != nil {
		return err
	}
	return in.reply(switchedModel, name)
}

// modelName names the model that answers in the conversation.
func (in *Invocation) modelName() string { return in.agent().Model(in.Conversation.Model).Name() }
