package commands

import (
	"strings"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/people"
)

var (
	defaultZone = i18n.Phrase{
		English: "Your time zone is the default, `%s`, where it is now %s. To change it, send for example `/timezone Europe/Berlin`.",
		Chinese: "你使用默认时区 `%s`，现在是 %s。如需更改，可发送例如 `/timezone Asia/Shanghai`。",
	}
	chosenZone = i18n.Phrase{
		English: "Your time zone is `%s`, where it is now %s. Schedules that you set earlier keep their times. To undo this: `/timezone default`",
		Chinese: "你的时区是 `%s`，现在是 %s。之前设置的定时任务时间不变。恢复默认请发送：`/timezone default`",
	}
	noSuchZone = i18n.Phrase{
		English: "I know no time zone %s. Name one such as `Asia/Shanghai`, `Europe/London` or `America/New_York`, or an offset such as `UTC+8`.",
		Chinese: "没有时区 %s。请使用 `Asia/Shanghai`（北京时间）、`Europe/London`、`America/New_York` 这样的名称，或 `UTC+8` 这样的时差。",
	}
)

// runTimezone shows the sender's time zone, after changing it if there is an argument. The choice holds in all of the bot's chats.
func runTimezone(in *Invocation) error {
	if typed := in.argument(); typed != "" {
		name, found := assistant.FindZone(typed)
		if !found && !strings.EqualFold(typed, "default") {
			return in.reply(noSuchZone, i18n.Quote(typed))
		}
		if err := in.Tx.SaveZone(in.Bot.Name, in.sender(), name); err != nil {
			return err
		}
	}
	profile, err := in.Tx.Profile(in.Bot.Name, in.sender())
	if err != nil {
		return err
	}
	phrase := chosenZone
	if profile.Zone == "" {
		phrase = defaultZone
	}
	zone := people.Zone(profile)
	return in.reply(phrase, assistant.ZoneLabel(assistant.ZoneName(zone)), in.Tx.Now().In(zone).Format(time.DateOnly+" 15:04"))
}
